"""The two contenders, each able to answer many tasks for their cost or a few for their latency."""

import asyncio
import json
import os
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.peers import peer_environment, peer_python
from benchmarks.throughput.rig import Cost, Model, Rig, metered
from benchmarks.throughput.work import CALLS_PER_TASK, Work
from tests.support.deployment import Deployment, until
from tests.support.postgres import create_database
from veche_consumers.settings import Settings
from veche_pipeline.database.pool import Pool, connect
from veche_pipeline.models.small import catalog
from veche_pipeline.models.small.downloads import prepared
from veche_pipeline.models.small.settings import SmallModelSettings
from veche_schemas.client import Client
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED
from veche_schemas.v1.task_pb2 import Task

DEFAULTS = {name: Settings.model_fields[name].default for name in ("partitions", "sweep_seconds", "session_seconds")}
_PEER_AT_ONCE = 32


@dataclass(frozen=True)
class Veche:
    rig: Rig
    deployment: Deployment
    client: Client
    pool: Pool
    model: Model

    async def cost(self, tasks: Sequence[Task], *, at_once: int = 1000) -> Cost:
        """Until the last episode is written. The client's CPU time counts too."""
        processes = {
            "workers": [worker.process.pid for worker in self.deployment.processes],
            "Postgres": [self.rig.postgres_pid],
            "Kafka": [self.rig.broker.pid],
            "client": [os.getpid()],
        }
        calls = (await self.model.stats())["requests"]
        cost = await metered(self.answer_all(tasks, at_once), len(tasks), processes)
        calls = (await self.model.stats())["requests"] - calls
        assert calls == CALLS_PER_TASK * sum(bool(task.question) for task in tasks), f"{calls} model calls"
        return cost

    async def median_seconds(self, tasks: Sequence[Task]) -> float:
        latencies = []
        for task in tasks:
            started = time.perf_counter()
            await self.client.submit(task)
            latencies.append(time.perf_counter() - started)
            await self._settled()
        return statistics.median(latencies)

    async def answer_all(self, tasks: Sequence[Task], at_once: int) -> None:
        waiting = iter(tasks)

        async def keep_submitting() -> None:
            for task in waiting:
                result = await self.client.submit(task)
                assert result.status == STATUS_ANSWERED, result

        await asyncio.gather(*(keep_submitting() for _ in range(at_once)))
        await self._settled()

    def megabytes(self) -> float:
        return psutil.Process(self.deployment.processes[0].process.pid).memory_info().rss / 1e6

    async def _settled(self) -> None:
        await until(lambda: self.pool.fetchval("SELECT NOT EXISTS (SELECT FROM tasks WHERE due_at IS NOT NULL)"))


@asynccontextmanager
async def open_veche(
    rig: Rig, work: Work, *, workers: int = 1, model: Model | None = None, **settings: object
) -> AsyncIterator[Veche]:
    """Workers with every role, on a database and topics of their own."""
    model, folder = model or rig.model, Path(tempfile.mkdtemp(dir=rig.folder))
    deployment = Deployment(rig.broker.address, await create_database(rig.postgres), folder)
    await deployment.set_up(**DEFAULTS | settings, model_url=model.url, model="scripted")
    try:
        await asyncio.gather(*(deployment.spawn().ready() for _ in range(workers)))
        async with deployment.client() as client, connect(deployment.dsn) as pool:
            await client.execute(work.remember())
            yield Veche(rig, deployment, client, pool, model)
    finally:
        deployment.kill_processes()


@dataclass(frozen=True)
class Peer:
    rig: Rig
    process: asyncio.subprocess.Process

    async def cost(self, questions: list[str]) -> Cost:
        processes = {"graph": [self.process.pid], "Postgres": [self.rig.postgres_pid]}
        calls = (await self.rig.model.stats())["requests"]
        cost = await metered(self._answer(questions, _PEER_AT_ONCE), len(questions), processes)
        assert (await self.rig.model.stats())["requests"] - calls == CALLS_PER_TASK * len(questions)
        return cost

    async def median_seconds(self, questions: list[str]) -> float:
        return statistics.median(await self._answer(questions, 1))

    async def _answer(self, questions: list[str], at_once: int) -> list[float]:
        self.tell({"questions": questions, "at_once": at_once})
        latencies, answers = zip(*json.loads(await self.process.stdout.readline()), strict=True)
        assert all(answers)
        return list(latencies)

    def tell(self, message: object) -> None:
        self.process.stdin.write(json.dumps(message).encode() + b"\n")


@asynccontextmanager
async def open_peer(rig: Rig, work: Work) -> AsyncIterator[Peer]:
    python, pipe = peer_python(Path(__file__).with_name("peer-requirements.txt")), asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        python,
        "-m",
        "benchmarks.throughput.peer",
        stdin=pipe,
        stdout=pipe,
        env=peer_environment(rig.folder),
        limit=2**24,
    )
    try:
        peer = Peer(rig, process)
        embedder, folder = prepared(catalog.ENGLISH, SmallModelSettings().cache), tempfile.mkdtemp(dir=rig.folder)
        places = {"dsn": await create_database(rig.postgres), "folder": folder, "embedder": str(embedder)}
        peer.tell(places | {"model_url": rig.model.url, "notes": work.notes})
        yield peer
    finally:
        process.kill()
        await process.wait()
