"""Times searches, the index's upkeep and the audit export, with N tasks and N memories in one tenant."""

import argparse
import asyncio
import itertools
import os
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import psutil

from benchmarks.search.cpu import Work, cpu_ms, one_process
from benchmarks.search.rows import SAMPLES, SQL, fill
from tests.support.deployment import VECHE
from veche_consumers.settings import Settings
from veche_pipeline.access import memory_pages, task_pages
from veche_pipeline.access.memory_pages import MemoryFilter
from veche_pipeline.access.rule_counts import rule_counts
from veche_pipeline.access.search.index import SearchIndex
from veche_pipeline.access.search.periods import Period
from veche_pipeline.access.task_pages import TaskFilter
from veche_pipeline.core.callers import Caller
from veche_pipeline.database.embedded import embedded_postgres
from veche_pipeline.database.pool import Pool
from veche_pipeline.teams.team import load_team
from veche_schemas.v1.memory_pb2 import SOURCE_OPERATOR

_NEW_TASKS = 10_000
_ROUNDS = 20
_ACME = Caller("acme", SOURCE_OPERATOR)


def _searches(index: SearchIndex) -> dict[str, Work]:
    def tasks(wanted: TaskFilter) -> Work:
        return partial(task_pages.recent, index, _ACME, wanted, status=None, after="", limit=50)

    def memories(wanted: MemoryFilter) -> Work:
        return partial(memory_pages.recent, index, _ACME, wanted, after=None, limit=50)

    counts, january = partial(rule_counts, index, _ACME, load_team("support")), Period.between("", "2026-01-30")
    return {
        "Tasks, no filter": tasks(TaskFilter()),
        "Tasks, a word that half have": tasks(TaskFilter("parcel")),
        "Tasks, a word that 1 in 500 has": tasks(TaskFilter("7123")),
        "Tasks, a word that none has": tasks(TaskFilter("zanzibar")),
        "Tasks, two words that half have and none has both": tasks(TaskFilter("parcel voucher")),
        "Tasks, one user of 10,000": tasks(TaskFilter(user="u77")),
        "Tasks, an output, in the oldest month": tasks(TaskFilter(outputs=["refund:decline"], period=january)),
        "Open escalations, with none": partial(task_pages.escalated, index, _ACME, TaskFilter(), after="", limit=50),
        "Memories, no filter": memories(MemoryFilter()),
        "Memories, a word that 1 in 500 has": memories(MemoryFilter("order 7123")),
        "Memories, one user of 10,000": memories(MemoryFilter(user="u77")),
        "Rule counts, 30 days": partial(counts, january),
        "Rule counts, all": partial(counts, Period()),
    }


async def _time_upkeep(pool: Pool, size: int) -> None:
    """The queue costs less than the noise in one insert, so inserts with and without it take turns."""
    firsts, each = itertools.count(size + 1, _NEW_TASKS // _ROUNDS), _NEW_TASKS // _ROUNDS

    async def insert(trigger: str) -> float:
        await pool.execute(f"ALTER TABLE tasks {trigger} TRIGGER search_accepted")
        first = next(firsts)
        return await cpu_ms(pool, partial(pool.execute, SQL["tasks"], first, first + each - 1, SAMPLES)) / each

    extra = [await insert("ENABLE") - await insert("DISABLE") for _ in range(_ROUNDS)]
    print(f"Queueing a task for the index: {statistics.median(extra):.3f} CPU-ms")
    print(f"Indexing it: {await cpu_ms(pool, SearchIndex(pool).run) / _NEW_TASKS:.2f} CPU-ms")


def _time_export(dsn: str, until: str, form: str) -> None:
    """Of the command alone, with its start."""
    words = [*VECHE, "audit", "export", "--tenant=acme", f"--until={until}", f"--format={form}"]
    with subprocess.Popen(words, env=os.environ | {"VECHE_POSTGRES": dsn}, stdout=subprocess.PIPE) as process:
        assert process.stdout
        watched, size, peak = psutil.Process(process.pid), 0, 0
        while chunk := process.stdout.read(2**18):
            size, peak = size + len(chunk), max(peak, watched.memory_info().rss)
        cpu = sum(watched.cpu_times()[:2])
    assert process.returncode == 0
    print(f"Export to {until} as {form}: {size / 1e6:,.0f} MB, {cpu:.1f} CPU-s, at most {peak / 1e6:.0f} MB of memory")


async def measure(folder: Path, size: int) -> None:
    async with embedded_postgres(folder / "postgres") as dsn:
        async with one_process(dsn) as pool:
            await fill(Settings(postgres=dsn, data=folder, team="support"), pool, tasks=size, memories=size)
            print(f"The index: {await pool.fetchval(SQL['index_size']) / (2 * size):,.0f} bytes an entry")
            for name, work in _searches(SearchIndex(pool)).items():
                print(f"{name}: {await cpu_ms(pool, work, times=7):,.1f} CPU-ms", flush=True)
            await _time_upkeep(pool, size)
        for until in ("2026-01-01", "2026-01-30"):
            for form in ("jsonl", "csv"):
                await asyncio.to_thread(_time_export, dsn, until, form)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.search", description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000, help="N")
    with tempfile.TemporaryDirectory(prefix="veche-search-") as folder:
        asyncio.run(measure(Path(folder), parser.parse_args().size))


if __name__ == "__main__":
    main()
