"""Each contender as one process between the same two topics, with a database of its own."""

import asyncio
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import NewTopic

from benchmarks.events.work import Event
from benchmarks.peers import peer_python
from benchmarks.throughput.rig import Cost, Rig, metered
from benchmarks.throughput.sides import DEFAULTS
from tests.support.deployment import Deployment
from tests.support.postgres import create_database
from veche_consumers.kafka.topics import admin_client
from veche_pipeline.database.pool import connect

_HERE = Path(__file__).parent
_HEADER = "correlation-id"


@dataclass
class Side:
    rig: Rig
    deployment: Deployment
    process: subprocess.Popen | None = None

    @property
    def claims(self) -> str:
        return f"{self.deployment.prefix}-expenses.claims"

    @property
    def replies(self) -> str:
        return f"{self.deployment.prefix}-expenses.decisions"

    async def cost(self, events: Sequence[Event]) -> Cost:
        """Of a backlog, until its last reply. The process is paused while it is sent, which counts for nobody."""
        paused = psutil.Process(self.process.pid)
        async with self._at_the_end() as (consumer, partitions):
            wanted = len(events) + sum((await consumer.end_offsets(partitions)).values())
            consumer.pause(*partitions)
            paused.suspend()
            await self.send(events)

            async def work() -> None:
                paused.resume()
                while sum((await consumer.end_offsets(partitions)).values()) < wanted:
                    assert self.process.poll() is None, "it has stopped"
                    await asyncio.sleep(0.1)

            spenders = {"worker": [paused.pid], "Postgres": [self.rig.postgres_pid], "Kafka": [self.rig.broker.pid]}
            return await metered(work(), len(events), spenders)

    async def median_seconds(self, events: Sequence[Event]) -> float:
        """From sending a lone event to reading its reply."""
        latencies = []
        async with self._at_the_end() as (consumer, _), AIOKafkaProducer(**self._kafka) as producer:
            for event in events:
                started = time.perf_counter()
                await producer.send(self.claims, event.value, event.key, headers=[(_HEADER, event.correlation_id)])
                await consumer.getone()
                latencies.append(time.perf_counter() - started)
        return statistics.median(latencies)

    async def send(self, events: Sequence[Event]) -> None:
        async with AIOKafkaProducer(**self._kafka, linger_ms=50) as producer:
            for event in events:
                await producer.send(self.claims, event.value, event.key, headers=[(_HEADER, event.correlation_id)])

    async def decisions(self) -> dict[tuple[bytes, bytes], str]:
        """By the key and the correlation id that each reply has."""
        return {
            (each.key, dict(each.headers)[_HEADER]): json.loads(each.value)["output"]["decision"]
            for each in await self.deployment.records(self.replies)
        }

    async def stored_bytes(self) -> int:
        async with connect(self.deployment.dsn) as pool:
            return await pool.fetchval("SELECT pg_database_size(current_database())")

    @property
    def _kafka(self) -> dict[str, str]:
        return {"bootstrap_servers": self.deployment.kafka}

    @asynccontextmanager
    async def _at_the_end(self) -> AsyncIterator[tuple[AIOKafkaConsumer, list[TopicPartition]]]:
        partitions = [TopicPartition(self.replies, number) for number in range(DEFAULTS["partitions"])]
        async with AIOKafkaConsumer(**self._kafka) as consumer:
            consumer.assign(partitions)
            await consumer.seek_to_end()
            yield consumer, partitions


@asynccontextmanager
async def _open_side(rig: Rig) -> AsyncIterator[Side]:
    folder = Path(tempfile.mkdtemp(dir=rig.folder))
    side = Side(rig, Deployment(rig.broker.address, await create_database(rig.postgres), folder, dict(DEFAULTS)))
    async with admin_client(side.deployment.settings()) as admin:
        await admin.create_topics([NewTopic(name, DEFAULTS["partitions"], 1) for name in (side.claims, side.replies)])
    try:
        yield side
    finally:
        if side.process:
            side.process.kill()
            side.process.wait()


@asynccontextmanager
async def open_veche(rig: Rig) -> AsyncIterator[Side]:
    """One worker with every role and the default settings."""
    async with _open_side(rig) as side:
        team = shutil.copytree(_HERE / "team", side.deployment.folder / "team")
        config = (team / "team.yaml").read_text()
        (team / "team.yaml").write_text(config.replace(" expenses.", f" {side.deployment.prefix}-expenses."))
        worker = (await side.deployment.set_up(team=str(team))).spawn()
        side.process = worker.process
        await worker.ready()
        yield side


@asynccontextmanager
async def open_peer(rig: Rig, call: str = "engine") -> AsyncIterator[Side]:
    async with _open_side(rig) as side:
        places = side.deployment.kafka, side.deployment.dsn, side.deployment.prefix, side.claims, side.replies
        command = peer_python(_HERE / "peer-requirements.txt"), _HERE / "peer.py", call, *places
        side.process = await asyncio.to_thread(subprocess.Popen, command)
        yield side
