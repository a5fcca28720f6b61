"""Times an erasure of one user, and one of a whole tenant."""

import time
from functools import partial

from benchmarks.search.cpu import cpu_ms
from veche_pipeline.core.clock import system_clock
from veche_pipeline.database.pool import Pool
from veche_pipeline.memory.erasure.removal import erase
from veche_pipeline.memory.store.log import Log
from veche_schemas.v1.memory_command_pb2 import Erase, ErasureReceipt


async def time_erasures(pool: Pool, *, tasks: int, memories: int) -> None:
    receipts: list[ErasureReceipt] = []

    async def run(target: Erase) -> None:
        async with Log(pool, system_clock).edit("acme") as edit:
            receipts.append(await erase(edit, "acme", target, actor="benchmark", requested_at=system_clock()))

    for name, target in (("one user", Erase(user="u1")), ("the tenant", Erase(whole_tenant=True))):
        started = time.perf_counter()
        spent = await cpu_ms(pool, partial(run, target))
        print(
            f"Erasing {name}, with {receipts[-1].tasks:,} tasks and {receipts[-1].memories:,} memories: "
            f"{spent / 1000:.2f} CPU-s, and {time.perf_counter() - started:.2f} s by the clock",
            flush=True,
        )
    assert (sum(each.tasks for each in receipts), sum(each.memories for each in receipts)) == (tasks, memories)
