"""The bytes that real tasks leave in every table with its indexes, and what is left of them after pruning."""

import asyncio
import os
import uuid
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from benchmarks.throughput.work import Work
from tests.support.scripted_model import scripted_model
from veche_consumers.embedded import Runner
from veche_consumers.runtime import Runtime, open_runtime
from veche_consumers.settings import Settings
from veche_pipeline.access.search.index import SearchIndex
from veche_pipeline.database.pool import Pool, statements
from veche_pipeline.ledger.usage import sum_up_usage
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED
from veche_schemas.v1.task_pb2 import Task

SQL = statements(Path(__file__).with_name("retention.sql"))
_TASKS, _AT_ONCE = 500, 20


async def table_sizes(pool: Pool) -> Counter[str]:
    return Counter({row["name"]: row["size"] for row in await pool.fetch(SQL["sizes"])})


def for_each(sizes: Counter[str], tasks: int) -> str:
    tables = ", ".join(f"{table} {size // tasks:,}" for table, size in sizes.most_common() if size >= tasks)
    return f"{sizes.total() // tasks:,} bytes ({tables or 'in no table'})"


async def _compacted(runtime: Runtime) -> Counter[str]:
    await SearchIndex(runtime.pool).run()
    await runtime.pool.execute("VACUUM FULL")
    return await table_sizes(runtime.pool)


async def _answer(runtime: Runtime, tasks: list[Task]) -> None:
    for task in tasks:
        task.id = task.id or uuid.uuid4().hex
    for first in range(0, len(tasks), _AT_ONCE):
        results = await asyncio.gather(*map(Runner(runtime).answer, tasks[first : first + _AT_ONCE]))
        assert {result.status for result in results} == {STATUS_ANSWERED}
    await sum_up_usage(runtime.pool)


async def _prune_all(runtime: Runtime) -> None:
    later = runtime.clock() + 2 * runtime.sweeper.retention
    await replace(runtime.sweeper, clock=lambda: later).prune()


async def _report(runtime: Runtime, name: str, make: Callable[[int], list[Task]]) -> None:
    # The first task also stores what is stored once, such as the team's version.
    await _answer(runtime, make(1))
    await _prune_all(runtime)
    before = await _compacted(runtime)
    await _answer(runtime, make(_TASKS))
    print(f"A {name} task leaves {for_each(await _compacted(runtime) - before, _TASKS)}")
    await _prune_all(runtime)
    print(f"After pruning it leaves {for_each(await _compacted(runtime) - before, _TASKS)}", flush=True)


async def report_sizes(folder: Path) -> None:
    work = Work()
    async with open_runtime(Settings(data=folder / "rules", team="support")) as runtime:
        await _report(runtime, "rules", work.rule_tasks)
    async with scripted_model(keeps_calls=False) as model:
        with patch.dict(os.environ, VECHE_MODEL_URL=model.url, VECHE_MODEL="scripted"):
            async with open_runtime(Settings(data=folder / "team")) as runtime:
                notes, team = work.remember(), await runtime.teams.current()
                notes.id = "notes"
                await runtime.memory.commands.execute(notes, team=team, sent_at=runtime.clock())
                await _report(runtime, "team", work.team_tasks)
