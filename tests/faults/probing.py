"""Shows that work goes on while a server is still lost, and tells when an outage is over."""

import asyncio
import time
from dataclasses import dataclass, field

from aiokafka import AIOKafkaProducer

from tests.faults import orders, traffic
from tests.faults.database import Database
from tests.faults.workload import TENANTS, Workload
from veche_schemas.producer import send

# Enough for most partitions of every role and of the input to get one.
_PROBES = {traffic.team: 12, traffic.rules: 40, orders.event: 20}
_PATIENCE_SECONDS = 120


@dataclass
class Probes:
    load: Workload
    producer: AIOKafkaProducer
    database: Database
    # For each probe, how long its last task took to end. None if that was too long.
    seconds: list[float | None] = field(default_factory=list)

    async def __call__(self):
        started, before = time.monotonic(), self.load.tasks | self.load.events
        messages = [each for make, count in _PROBES.items() for each in self.load.some(count, make, TENANTS[0])]
        added = (self.load.tasks | self.load.events) - before
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await self.producer.client.force_metadata_update()
                await send(self.producer, *messages)
                await self.wait_for(TENANTS[0], [id_ for _, id_ in added])
        except TimeoutError:
            self.seconds.append(None)
        else:
            self.seconds.append(time.monotonic() - started)

    async def wait_for(self, tenant, ids):
        """Until these tasks have ended. It asks with psql, and so does not rest on the connections under test."""
        ended = f"SELECT count(ended_at) FROM tasks WHERE tenant = '{tenant}' AND id = ANY('{{{','.join(ids)}}}')"
        while int(await asyncio.to_thread(self.database.primary.sql, ended)) < len(ids):  # noqa: ASYNC110
            await asyncio.sleep(0.5)
