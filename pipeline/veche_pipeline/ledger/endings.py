"""Ending a task inside another transaction: first the right to end it is taken, and then its result is worked out."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from asyncpg import Record

from veche_pipeline.database.pool import Connection, statements
from veche_schemas.v1.envelope_pb2 import Brief, Outcome
from veche_schemas.v1.result_pb2 import Result

SQL = statements(Path(__file__).with_suffix(".sql"))


class EndingStatement(NamedTuple):
    """A call of the ledger that stores a task or its last step, so far without the result."""

    sql: str
    arguments: tuple[object, ...]  # They start with the tenant and the task's id.
    took_effect: str  # The column of its one row that says whether this worker may end the task.
    step: tuple[str, int, int] | None = None  # Role, round and part. None for intake.


# Runs the statement, and returns its row once that is durable.
Commit = Callable[[EndingStatement], Awaitable[Record]]


class FinalEnding(NamedTuple):
    brief: Brief
    outcome: Outcome
    result: Result
    frozen: bytes  # The result as every copy has it.
    memory_ids: Collection[str]


async def reserve_endings(connection: Connection, endings: Sequence[EndingStatement]) -> list[Record]:
    """One row for each. Those that took effect hold their tasks until the transaction ends."""
    # In the order of every other batch, so that two do not deadlock.
    order = sorted(range(len(endings)), key=lambda n: (endings[n].sql, endings[n].arguments[:2]))
    rows: list[Record] = []
    for sql, alike in groupby(order, key=lambda n: endings[n].sql):
        rows += await connection.fetchmany(sql, [endings[n].arguments for n in alike])
    return [row for _, row in sorted(zip(order, rows, strict=True), key=lambda pair: pair[0])]


async def finalize_endings(
    connection: Connection, endings: Sequence[tuple[EndingStatement, FinalEnding]], now: datetime
) -> None:
    """Completes what `reserve_endings` stored, earlier in the same transaction."""
    at_intake, in_steps = [], []
    for statement, final in endings:
        ended = *statement.arguments[:2], final.frozen, final.result.status, [*final.memory_ids], now
        if statement.step is None:
            at_intake.append((*ended, final.outcome.SerializeToString(), final.brief.SerializeToString()))
        else:
            in_steps.append((*ended, final.outcome.SerializeToString(), not final.outcome.envelopes, *statement.step))
    for name, calls in (("finalize_intake", at_intake), ("finalize_step", in_steps)):
        if calls:
            await connection.executemany(SQL[name], calls)
