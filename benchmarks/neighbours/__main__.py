"""How long a quiet tenant's rules tasks take while another tenant floods the same topic of one worker."""

import argparse
import asyncio
import statistics
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import asynccontextmanager

import psutil
import uvloop
from aiohttp import web
from aiohttp.test_utils import TestServer

from benchmarks.throughput.rig import Model, open_rig
from benchmarks.throughput.sides import Veche, open_veche
from benchmarks.throughput.work import Work
from tests.support.samples import ticket
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED
from veche_schemas.v1.task_pb2 import Task

_WORKER = {"team": "support", "reranker": False, "reader": False, "nli": False}
_PAUSE_SECONDS = 0.1
_ENDED = "SELECT coalesce(sum(tasks), 0) FROM usage WHERE tenant = $1"


@asynccontextmanager
async def rate_limited_model() -> AsyncIterator[Model]:
    async def refuse(_: web.Request) -> web.Response:
        return web.json_response({"error": {"message": "Rate limit reached"}}, status=429, headers={"Retry-After": "1"})

    app = web.Application()
    app.router.add_post("/{path:.*}", refuse)
    async with TestServer(app) as server:
        yield Model(str(server.make_url("/v1")))


async def flood(side: Veche, tasks: Sequence[Task], *, seconds: float) -> None:
    """Writes them at once, to all partitions. Returns when all have ended or the time is up."""
    tenant, until = tasks[0].tenant, time.monotonic() + seconds
    wanted = await side.pool.fetchval(_ENDED, tenant) + len(tasks)
    for task in tasks:
        task.id = task.id or uuid.uuid4().hex
    # In a thread, so that the quiet tenant's client does not wait for this producer.
    writing = side.deployment.produce(side.deployment.topics.tasks, *tasks, partition=None, key=None)
    await asyncio.to_thread(asyncio.run, writing)
    while time.monotonic() < until and await side.pool.fetchval(_ENDED, tenant) < wanted:  # noqa: ASYNC110
        await asyncio.sleep(1)


async def times_during(side: Veche, work: Awaitable[object]) -> str:
    """By the clock, and in the CPU time that the worker spends meanwhile, which a busy machine stretches less."""
    running, times, spent = asyncio.ensure_future(work), [], []
    worker = psutil.Process(side.deployment.processes[0].process.pid)
    while not running.done():
        started, before = time.perf_counter(), sum(worker.cpu_times()[:2])
        result = await side.client.submit(ticket("", tenant="quiet"))
        assert result.status == STATUS_ANSWERED, result
        times.append(1000 * (time.perf_counter() - started))
        spent.append(1000 * (sum(worker.cpu_times()[:2]) - before))
        await asyncio.sleep(_PAUSE_SECONDS)
    await running
    by_clock = f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms of {len(times)}"
    return f"{by_clock} ({statistics.median(spent):.0f} and {max(spent):.0f} CPU-ms)"


async def compare(side: Veche, load: str, tasks: Sequence[Task], *, seconds: float) -> None:
    await times_during(side, asyncio.sleep(2))
    usual = await times_during(side, asyncio.sleep(8))
    loaded = await times_during(side, flood(side, tasks, seconds=seconds))
    print(f"{len(tasks):,} {load}: {loaded}. Without them: {usual}.", flush=True)


async def main(size: int, seconds: float) -> None:
    work = Work()
    async with open_rig() as rig:
        async with rate_limited_model() as model, open_veche(rig, work, model=model, **_WORKER) as side:
            await compare(side, "questions that the model answers with 429", work.team_tasks(size), seconds=seconds)
        async with open_veche(rig, work, **_WORKER) as side:
            await compare(side, "rules tasks", work.rule_tasks(10 * size), seconds=seconds)
            await compare(side, "team tasks", work.team_tasks(size), seconds=seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.neighbours", description=__doc__)
    parser.add_argument("--size", type=int, default=2000, help="questions in a flood")
    parser.add_argument("--seconds", type=float, default=40, help="the longest that a flood is watched")
    options = parser.parse_args()
    uvloop.run(main(options.size, options.seconds))
