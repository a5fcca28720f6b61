"""Reports the bytes that a task leaves in PostgreSQL, and times the pruning and the erasure of N rules tasks."""

import argparse
import asyncio
import tempfile
import time
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from benchmarks.retention.erasing import time_erasures
from benchmarks.retention.sizes import SQL, for_each, report_sizes, table_sizes
from benchmarks.search.cpu import cpu_ms, one_process
from benchmarks.search.rows import fill
from veche_consumers.settings import Settings
from veche_pipeline.database.embedded import embedded_postgres
from veche_pipeline.database.pool import Pool
from veche_pipeline.flow.sweeping import PRUNED_AT_ONCE
from veche_pipeline.ledger.tasks import Tasks

_ESCALATED_ONE_IN = 20
_LEAST_PER_CPU_SECOND = 1500  # More than a worker decides.


async def _time_pruning(pool: Pool, size: int) -> None:
    prune = partial(Tasks(pool).prune, before=datetime(2100, 1, 1, tzinfo=UTC), most=PRUNED_AT_ONCE)
    counts: list[int] = []

    async def batch() -> None:
        counts.append(await prune())

    spent, longest = [], 0.0
    while not counts or counts[-1]:
        started = time.perf_counter()
        spent.append(await cpu_ms(pool, batch))
        longest = max(longest, time.perf_counter() - started)
    idle = await cpu_ms(pool, batch, times=7)
    vacuum = await cpu_ms(pool, partial(pool.execute, "VACUUM (PARALLEL 0) tasks, search_entries"))

    kept, pruned = size // _ESCALATED_ONE_IN, sum(counts)
    assert (pruned, *await pool.fetchrow(SQL["left"])) == (size - kept, kept, kept, 0)
    rate = 1000 * pruned / (sum(spent) + vacuum)
    print(f"Pruning {pruned:,} tasks: {sum(spent) / 1000:.1f} CPU-s, and {vacuum / 1000:.1f} more to vacuum")
    print(f"The longest transaction: {max(spent):.0f} CPU-ms, and {1000 * longest:.0f} ms by the clock")
    print(f"A sweep with nothing to prune, beside {kept:,} old open escalations: {idle:.1f} CPU-ms")
    print(f"Pruned per CPU-second: {rate:,.0f}. The least allowed is {_LEAST_PER_CPU_SECOND:,}.")
    assert rate > _LEAST_PER_CPU_SECOND, "Pruning costs more than deciding."


async def measure_pruning(folder: Path, size: int) -> None:
    async with embedded_postgres(folder / "postgres") as dsn, one_process(dsn) as pool:
        await fill(Settings(postgres=dsn, data=folder, team="support"), pool, tasks=size, memories=0)
        print(f"Each of {size:,} copied tasks takes {for_each(await table_sizes(pool), size)}", flush=True)
        await pool.execute(SQL["escalate"], _ESCALATED_ONE_IN)
        await pool.execute(SQL["take_over"])
        await pool.execute("VACUUM ANALYZE tasks")
        await _time_pruning(pool, size)


async def measure_erasure(folder: Path, size: int) -> None:
    async with embedded_postgres(folder / "postgres") as dsn, one_process(dsn) as pool:
        await fill(Settings(postgres=dsn, data=folder, team="support"), pool, tasks=size, memories=size // 10)
        await pool.execute(SQL["take_over"])
        await pool.execute(SQL["advance_revision"])
        await time_erasures(pool, tasks=size, memories=size // 10)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.retention", description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000, help="N")
    parser.add_argument("--only", choices=("sizes", "pruning", "erasure"))
    options = parser.parse_args()
    parts = {
        "sizes": report_sizes,
        "pruning": partial(measure_pruning, size=options.size),
        "erasure": partial(measure_erasure, size=options.size),
    }
    for name in [options.only] if options.only else parts:
        with tempfile.TemporaryDirectory(prefix="veche-retention-") as folder:
            asyncio.run(parts[name](Path(folder)))


if __name__ == "__main__":
    main()
