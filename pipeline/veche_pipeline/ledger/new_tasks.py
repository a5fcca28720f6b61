"""Storing many tasks in one statement, as far as they are new. Most are, and the others need `accept_task`."""

from datetime import datetime
from typing import NamedTuple

from veche_pipeline.core.batching import Batcher
from veche_pipeline.core.retry import retry
from veche_pipeline.database.pool import Pool
from veche_pipeline.ledger.sql import SQL


class TaskRow(NamedTuple):
    """The first arguments of `accept_task`, and the database's type `task_row`."""

    tenant: str
    id: str
    digest: bytes
    user: str
    project: str
    session: str
    reply_topic: str
    follows: str
    memory_ids: list[str]
    turns: list[str]
    revision: int
    sent_at: datetime
    brief: bytes
    opening: bytes
    result: bytes | None
    status: int | None
    now: datetime
    due_at: datetime | None
    team: str
    needs_model: bool


class NewTasks:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        # True once the task is durable. False, with nothing stored, if its id is taken, an erasure reaches it, or one
        # of its tenant's is under way.
        self.insert = Batcher(self._insert_all)

    async def _insert_all(self, rows: list[TaskRow]) -> list[bool]:
        # Every worker takes its locks in the same order, so that two batches do not deadlock.
        tenants: dict[str, dict[str, TaskRow]] = {}
        for row in sorted(rows, key=lambda each: each[:2]):
            tenants.setdefault(row.tenant, {}).setdefault(row.id, row)
        calls = [(tenant, [*by_id.values()]) for tenant, by_id in tenants.items()]
        replies = await retry(lambda: self._pool.fetchmany(SQL["accept_new_tasks"], calls))
        stored = {tenant: set(ids) for tenant, (ids,) in zip(tenants, replies, strict=True)}
        return [row.id in stored[row.tenant] and tenants[row.tenant][row.id] is row for row in rows]
