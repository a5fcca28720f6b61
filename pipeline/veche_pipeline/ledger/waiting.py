"""The queue of tasks that intake has stored and that have not started."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from veche_pipeline.core.weights import UNIT_BYTES, weight_of
from veche_pipeline.database.group_commit import GroupCommit
from veche_pipeline.database.pool import Pool, statements
from veche_pipeline.ledger.limits import Allowance, LimitStore
from veche_pipeline.ledger.tasks import StoredTask, reply_topic_of
from veche_schemas.v1.envelope_pb2 import Brief
from veche_schemas.v1.error_pb2 import Error
from veche_schemas.v1.task_pb2 import Task

SQL = statements(Path(__file__).with_suffix(".sql"))

REASONS = {
    "turn": "too many tasks were running",
    "rate": "its tenant was at its limit of tasks per second",
    "budget": "its tenant had reached its limit on model spending",
    "session": "an earlier task of its session had not ended",
    "commands": "a memory command that it must come after had not arrived",
    "case": "the task that it follows had not ended",
}


class Need(StrEnum):
    """The most that a task may need. Each has its own queue and its own room, so none waits behind a slower one."""

    RULES = "rules"  # Intake ends it.
    ROLES = "roles"
    MODEL = "model"

    def exceeds(self, other: "Need") -> bool:
        return [*Need].index(self) > [*Need].index(other)


Queue = tuple[str, Need]  # With the tenant.


@dataclass(slots=True)
class Load:
    """Of one queue."""

    running: int = 0  # The weight of its tasks that run, or that a worker is starting.
    ready: int = 0  # Counted up to about a thousand.
    blocked: int = 0
    first: int = 0  # The place of the oldest that is not blocked.


class TakenTask(NamedTuple):
    number: int
    weight: int
    stored: StoredTask | None  # None if it was rejected, and its worker died before removing its place.


def _session_of(task: Task) -> str:
    """A follower takes its turns from its case, so it keeps to no session's order."""
    return "" if task.follows else task.session


class WaitingTasks:
    def __init__(self, pool: Pool, limits: LimitStore) -> None:
        self._pool, self._limits = pool, limits
        self._blocker = GroupCommit(pool, SQL["blocker"])
        self._add = GroupCommit(pool, SQL["add"])
        self._remove = GroupCommit(pool, SQL["remove"])

    async def blocker(self, task: Task, now: datetime) -> str | None:
        """What must come before a task that has just arrived: "session", "commands" or "case"."""
        scope = task.tenant, task.user, task.project, _session_of(task)
        reason: str | None = (await self._blocker(*scope, [*task.after], task.follows, now))["reason"]
        return reason

    async def add(
        self, brief: Brief, need: Need, *, user: str, blocked_by: str | None, patient_until: datetime
    ) -> StoredTask | None:
        """Durable on return. If its id is taken or its sender was erased, returns what stands instead.

        `user` is whose erasure must reach it.
        """
        task, stored = brief.task, brief.SerializeToString()
        times = (each.ToDatetime(UTC) for each in (brief.accepted_at, brief.deadline))
        row = await self._add(
            *(task.tenant, task.id, brief.digest, user, task.project, _session_of(task), reply_topic_of(brief)),
            *(brief.sent_at.ToDatetime(UTC), stored, *times, brief.team),
            *(need, weight_of(len(stored)), [*task.after], task.follows, patient_until, blocked_by),
        )
        return None if row["is_new"] else StoredTask.from_row(row)

    async def unblock(self, now: datetime) -> None:
        await self._pool.execute(SQL["unblock"], now)

    async def loads(self) -> dict[Queue, Load]:
        rows = await self._pool.fetch(SQL["loads"], UNIT_BYTES)
        return {(tenant, Need(need)): Load(*counts) for tenant, need, *counts in rows}

    async def take(self, queue: Queue, *, weight: int, lease_seconds: float) -> list[TakenTask]:
        """The oldest that are ready, until they have this weight. Each comes again unless it is removed in time."""
        rows = await self._pool.fetch(SQL["take"], *queue, weight, lease_seconds)
        return [
            TakenTask(row["number"], row["weight"], StoredTask.from_row(row) if row["id"] else None) for row in rows
        ]

    async def move(self, taken: TakenTask, need: Need) -> None:
        """Gives it back to wait in another of its tenant's queues, in its order of arrival."""
        await self._pool.execute(SQL["move"], taken.number, need)

    async def free_id(self, brief: Brief) -> bool:
        """Before a rejection goes out, so that a mended task finds the id free. False if it has started or ended."""
        return bool(await self._pool.fetchval(SQL["free_id"], brief.task.tenant, brief.task.id, brief.digest))

    async def forget_rejected(self, brief: Brief, error: Error) -> None:
        await self._pool.execute(SQL["forget_rejected"], brief.task.tenant, brief.task.id, brief.digest, error.code)

    async def remove(self, taken: TakenTask) -> None:
        await self._remove(taken.number)

    async def reason(self, tenant: str, task_id: str, now: datetime) -> str | None:
        """One of REASONS, or None for a task that does not wait."""
        if (row := await self._pool.fetchrow(SQL["place"], tenant, task_id)) is None:
            return None
        return _reason(row["need"], row["blocked_by"], (await self._limits.allowances(now, tenant)).get(tenant))

    async def count_by_reason(self, now: datetime) -> Counter[str]:
        counts, rows = Counter[str](), await self._pool.fetch(SQL["counts"])
        allowances = await self._limits.allowances(now) if rows else {}
        for tenant, need, blocked_by, tasks in rows:
            counts[_reason(need, blocked_by, allowances.get(tenant))] += tasks
        return counts


def _reason(need: str, blocked_by: str | None, allowance: Allowance | None) -> str:
    if blocked_by or allowance is None:
        return blocked_by or "turn"
    if need == Need.MODEL and allowance.model_tasks == 0:
        return "budget"
    return "rate" if allowance.tasks_per_second else "turn"
