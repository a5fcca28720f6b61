"""Tasks with their briefs and results, a few megabytes at a time."""

from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass

from asyncpg import Record

from veche_pipeline.access.search.clearances import Clearances
from veche_pipeline.access.search.sql import SQL
from veche_pipeline.database.pool import Connection, Pool
from veche_schemas.v1.envelope_pb2 import Brief
from veche_schemas.v1.memory_pb2 import Sensitivity
from veche_schemas.v1.result_pb2 import Result

_BYTES_AT_ONCE = 2**22


@dataclass(frozen=True)
class StoredTask:
    row: Record
    # Both are empty once it is erased.
    brief: Brief
    result: Result
    clearance: Sensitivity.ValueType  # What a caller needs to read its result.


def in_runs(rows: Sequence[Record]) -> Iterator[list[Record]]:
    """By their `size`. A larger task is a run of its own."""
    run: list[Record] = []
    size = 0
    for row in rows:
        if run and size + (row["size"] or 0) > _BYTES_AT_ONCE:
            yield run
            run, size = [], 0
        run.append(row)
        size += row["size"] or 0
    if run:
        yield run


async def stored_tasks(
    database: Pool | Connection, clearances: Clearances, tenant: str, rows: Sequence[Record]
) -> AsyncIterator[StoredTask]:
    """In the order of `rows`, which have an `id` and a `size`. A task that retention has removed is left out."""
    for run in in_runs(rows):
        for row in await database.fetch(SQL["stored_tasks"], tenant, [*dict.fromkeys(each["id"] for each in run)]):
            brief, result = Brief.FromString(row["brief"] or b""), Result.FromString(row["result"] or b"")
            clearance = await clearances.of(database, brief.team_version or result.team_version)
            yield StoredTask(row, brief, result, clearance)
