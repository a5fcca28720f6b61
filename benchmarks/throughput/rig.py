"""The servers of one benchmark run, and a meter of the CPU time that each process spends."""

import asyncio
import json
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

from tests.support.deployment import fetch
from tools.kafka.broker import Broker
from veche_pipeline.database import keeper
from veche_pipeline.database.embedded import embedded_postgres


@dataclass(frozen=True)
class Cost:
    tasks: int
    seconds: float
    cpu_seconds: Mapping[str, float]

    @classmethod
    def total(cls, costs: Sequence[Self]) -> Self:
        spent = {name: sum(cost.cpu_seconds[name] for cost in costs) for name in costs[0].cpu_seconds}
        return cls(sum(cost.tasks for cost in costs), sum(cost.seconds for cost in costs), spent)

    @property
    def per_cpu_second(self) -> float:
        return self.tasks / sum(self.cpu_seconds.values())

    def __str__(self) -> str:
        shares = ", ".join(f"{name} {1000 * spent / self.tasks:.2f}" for name, spent in self.cpu_seconds.items())
        return (
            f"{self.per_cpu_second:7.1f} tasks per CPU-second, {self.tasks / self.seconds:5.0f} a second; "
            f"{1000 / self.per_cpu_second:.2f} CPU-ms a task ({shares})"
        )


async def metered(work: Awaitable[object], tasks: int, processes: Mapping[str, list[int]]) -> Cost:
    before, started = {name: _cpu_seconds(pids) for name, pids in processes.items()}, time.perf_counter()
    await work
    spent = {name: _cpu_seconds(pids) - before[name] for name, pids in processes.items()}
    return Cost(tasks, time.perf_counter() - started, spent)


def _cpu_seconds(pids: list[int]) -> float:
    """With the children, living or gone, unless the process is this one, which started all the rest."""
    total = 0.0
    for process in map(psutil.Process, pids):
        if process == psutil.Process():
            total += time.process_time()
            continue
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += sum(member.cpu_times()[:4])
    return total


@dataclass(frozen=True)
class Model:
    """The scripted endpoint. Its CPU time counts for neither side."""

    url: str

    async def stats(self) -> dict[str, int]:
        return json.loads((await fetch(int(self.url.split(":")[-1].split("/")[0]), "/stats"))[1])


@asynccontextmanager
async def scripted(delay_seconds: float = 0) -> AsyncIterator[Model]:
    words = "-m", "tests.support.scripted_model", "--delay", str(delay_seconds)
    process = await asyncio.create_subprocess_exec(sys.executable, *words, stdout=asyncio.subprocess.PIPE)
    try:
        yield Model((await process.stdout.readline()).decode().strip())
    finally:
        process.kill()
        await process.wait()


@dataclass(frozen=True)
class Rig:
    folder: Path
    broker: Broker
    postgres: str
    postgres_pid: int
    model: Model


@asynccontextmanager
async def open_rig() -> AsyncIterator[Rig]:
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="veche-bench-")))
        broker = stack.enter_context(Broker(folder / "kafka"))
        postgres = await stack.enter_async_context(embedded_postgres(folder / "postgres"))
        pid = int((folder / "postgres" / keeper.CLUSTER / "postmaster.pid").read_text().split()[0])
        yield Rig(folder, broker, postgres, pid, await stack.enter_async_context(scripted()))
