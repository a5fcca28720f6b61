"""Veche on real Kafka and Postgres: workers in this process or in their own, and a view of the topics."""

import asyncio
import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp
import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition

from tests.support.clock import MovableClock
from tools.ports import free_port
from veche_consumers.kafka.topics import admin_client, create_topics
from veche_consumers.kafka.worker import ROLES, Worker
from veche_consumers.runtime import open_runtime
from veche_consumers.settings import Settings
from veche_schemas.client import Client

VECHE = sys.executable, "-m", "veche_consumers"


async def until(find, seconds=90):
    """The first true value of `find`, which may be a coroutine function."""
    deadline = time.monotonic() + seconds
    while True:
        found = find()
        if found := await found if asyncio.iscoroutine(found) else found:
            return found
        assert time.monotonic() < deadline, f"still waiting after {seconds} seconds"
        await asyncio.sleep(0.05)


async def fetch(port, path):
    async with aiohttp.ClientSession() as session, session.get(f"http://127.0.0.1:{port}{path}") as response:
        return response.status, await response.text()


def veche(*words, **options):
    return subprocess.run([*VECHE, *map(str, words)], capture_output=True, text=True, check=False, **options)


@dataclass
class WorkerProcess:
    process: subprocess.Popen
    port: int
    log: Path

    async def ready(self):
        async def answers():
            assert self.process.poll() is None, self.log.read_text()[-3000:]
            with suppress(aiohttp.ClientError):
                return (await fetch(self.port, "/readyz"))[0] == 200

        await until(answers, 180)
        return self

    async def end(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return await asyncio.to_thread(self.process.wait)


@dataclass
class Deployment:
    """`options` are fields of Settings. Others, such as `model_url`, reach only workers in processes of their own."""

    kafka: str
    dsn: str
    folder: Path
    options: dict = field(default_factory=dict)
    prefix: str = field(default_factory=lambda: f"test-{uuid.uuid4().hex[:12]}")
    processes: list[WorkerProcess] = field(default_factory=list)

    def values(self, **changes):
        base = {"kafka": self.kafka, "postgres": self.dsn, "prefix": self.prefix, "data": self.folder / "data"}
        brisk = {"partitions": 2, "metrics_port": 0, "sweep_seconds": 0.2, "session_seconds": 6}
        return base | brisk | self.options | changes

    def settings(self, **changes):
        return Settings(
            **{name: each for name, each in self.values(**changes).items() if name in Settings.model_fields}
        )

    def environment(self, **changes):
        return os.environ | {f"VECHE_{name.upper()}": str(value) for name, value in self.values(**changes).items()}

    @property
    def topics(self):
        return Settings(prefix=self.prefix).topics

    async def set_up(self, **options):
        self.options |= options
        await create_topics(self.settings())
        return self

    def client(self, **options):
        return Client(Settings(kafka=self.kafka, prefix=self.prefix), **options)

    @asynccontextmanager
    async def worker(self, roles=ROLES, **changes):
        """Yields a worker that is consuming, with its `runtime`."""
        async with open_runtime(self.settings(**changes), deploy=True) as runtime:
            worker = Worker(runtime, roles)
            worker.runtime, running = runtime, asyncio.create_task(worker.run())
            try:
                await until(lambda: running.done() or worker.health.halted or not worker.health.unready)
                yield worker
            finally:
                worker.stop()
                await running

    def spawn(self, roles=(), **changes):
        port, log = free_port(), self.folder / f"worker-{len(self.processes)}.log"
        command = [*VECHE, "worker", *(f"--role={role}" for role in roles)]
        with log.open("w") as output:
            environment = self.environment(metrics_port=port, **changes)
            process = subprocess.Popen(command, env=environment, stderr=output)
        self.processes.append(WorkerProcess(process, port, log))
        return self.processes[-1]

    async def command(self, *words, **changes):
        return await asyncio.to_thread(veche, *words, env=self.environment(**changes))

    def kill_processes(self):
        for worker in self.processes:
            worker.process.kill()
            worker.process.wait()

    async def produce(self, topic, *values, **options):
        """Sends messages or raw bytes as any other Kafka client would, to partition 0 unless told otherwise."""
        async with AIOKafkaProducer(bootstrap_servers=self.kafka, max_request_size=2**21) as producer:
            raw = [value if isinstance(value, bytes | None) else value.SerializeToString() for value in values]
            options = {"partition": 0, "key": b"key"} | options
            await asyncio.gather(*[await producer.send(topic, value, **options) for value in raw])

    async def records(self, topic):
        """All that the topic holds now."""
        async with AIOKafkaConsumer(bootstrap_servers=self.kafka, auto_offset_reset="earliest") as consumer:
            partitions = self._partitions(topic)
            consumer.assign(partitions)
            ends, records = await consumer.end_offsets(partitions), []
            while len(records) < sum(ends.values()):
                for batch in (await consumer.getmany(timeout_ms=200)).values():
                    records += batch
            return records

    async def count(self, *topics):
        async with AIOKafkaConsumer(bootstrap_servers=self.kafka) as consumer:
            return sum((await consumer.end_offsets(self._partitions(*topics))).values())

    def _partitions(self, *topics):
        return [TopicPartition(topic, number) for topic in topics for number in range(self.values()["partitions"])]

    async def messages(self, topic, kind, *, at_least=0):
        async def enough():
            found = [kind.FromString(record.value) for record in await self.records(topic)]
            return len(found) >= at_least and (found,)

        return (await until(enough))[0]

    async def committed(self, role):
        """The role's committed offsets, by topic and partition."""
        async with admin_client(self.settings()) as admin:
            offsets = await admin.list_consumer_group_offsets(self.topics.role(role))
        return {(at.topic, at.partition): each.offset for at, each in offsets.items()}


@pytest.fixture
async def deployment(kafka, dsn, tmp_path):
    """Call `set_up` with the test's own settings to create its topics."""
    deployment = Deployment(kafka, dsn, tmp_path, {"team": "support"})
    yield deployment
    deployment.kill_processes()


@pytest.fixture
async def runtime(dsn, tmp_path, clock):
    """The support team on an empty database, with no Kafka."""
    async with open_runtime(Settings(postgres=dsn, data=tmp_path, team="support"), clock=clock) as runtime:
        yield runtime


@pytest.fixture
def clock():
    return MovableClock()
