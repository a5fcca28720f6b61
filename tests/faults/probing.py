"""Shows that work goes on while a server is still lost, and not only once it is back."""

import asyncio
import time
from dataclasses import dataclass, field

from aiokafka import AIOKafkaProducer

from tests.faults.database import Database
from tests.faults.workload import Workload, add_probes
from veche_schemas.producer import Outgoing, send

# Enough for every partition to be likely to get one.
_TASKS = 30
_PATIENCE_SECONDS = 120


@dataclass
class Probes:
    load: Workload
    producer: AIOKafkaProducer
    database: Database
    # For each probe, how long its last task took to end. None if that was too long.
    seconds: list[float | None] = field(default_factory=list)

    async def __call__(self):
        started, messages = time.monotonic(), add_probes(self.load, _TASKS)
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await self.producer.client.force_metadata_update()
                await send(self.producer, *(Outgoing(topic, value, key) for topic, key, value in messages))
                await self._wait_for([key.decode() for _, key, _ in messages])
        except TimeoutError:
            self.seconds.append(None)
        else:
            self.seconds.append(time.monotonic() - started)

    async def _wait_for(self, ids):
        """Asks with psql, so that the answer does not rest on the connections under test."""
        ended = f"SELECT count(*) FROM tasks WHERE id = ANY('{{{','.join(ids)}}}') AND ended_at IS NOT NULL"
        while int(await asyncio.to_thread(self.database.primary.sql, ended)) < len(ids):  # noqa: ASYNC110
            await asyncio.sleep(0.5)
