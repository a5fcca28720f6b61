"""The CPU time of work that PostgreSQL shares."""

import statistics
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path

import psutil

from veche_pipeline.database.pool import Pool, connect

Work = Callable[[], Awaitable[object]]


@asynccontextmanager
async def one_process(dsn: str) -> AsyncIterator[Pool]:
    """One connection and no helper processes, so that one process of the server does all the work."""
    async with connect(dsn, connections=1, patience_seconds=3600) as pool:
        await pool.execute("ALTER SYSTEM SET max_parallel_workers_per_gather = 0")
        await pool.execute("SELECT pg_reload_conf()")
        yield pool


async def cpu_ms(pool: Pool, work: Work, *, times: int = 1) -> float:
    """The median, of this process and PostgreSQL together."""
    server = psutil.Process(await pool.fetchval("SELECT pg_backend_pid()"))

    def used() -> float:
        return time.process_time() + int(Path(f"/proc/{server.pid}/schedstat").read_text().split()[0]) / 1e9

    spent = []
    for _ in range(times):
        before = used()
        await work()
        spent.append(1000 * (used() - before))
    return statistics.median(spent)
