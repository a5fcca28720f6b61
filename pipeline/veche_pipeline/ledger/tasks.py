"""A task's row: its acceptance, its one result, and all that is stored of it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple, Self

import asyncpg

from veche_pipeline.core.clock import time_in
from veche_pipeline.core.names import DEFAULT_NAME
from veche_pipeline.core.roles import Role
from veche_pipeline.database.erasing import between_erasures, raising_locked
from veche_pipeline.database.group_commit import GroupCommit
from veche_pipeline.database.pool import Pool
from veche_pipeline.ledger.endings import Commit, EndingStatement
from veche_pipeline.ledger.new_tasks import NewTasks, TaskRow
from veche_pipeline.ledger.sql import SQL
from veche_schemas.errors import Invalid
from veche_schemas.v1.envelope_pb2 import Brief, Outcome, Turn
from veche_schemas.v1.error_pb2 import ERROR_CODE_INTERNAL, Error
from veche_schemas.v1.result_pb2 import STATUS_ERASED, Result
from veche_schemas.v1.task_pb2 import Task
from veche_schemas.v1.trace_pb2 import Trace

REMEMBERED_TURNS = 10
_SWEEP_LEASE = timedelta(seconds=30)


class Outdated(Exception):
    """A memory or a turn that intake read for a task has been erased since."""


@dataclass(frozen=True)
class StoredTask:
    tenant: str
    id: str
    digest: bytes | None  # None when the result stands for any content.
    reply_topic: str
    brief: Brief
    opening: Outcome
    result: bytes | None  # The very bytes to publish.
    unpublished: bool
    settled: bool  # Nothing is left to do, not even writeback.
    followed_by: str | None  # The task that has taken over its case.

    @property
    def waits(self) -> bool:
        """It is stored as it came, and intake has yet to start it."""
        return self.result is None and not self.opening.envelopes

    @classmethod
    def from_row(cls, row: asyncpg.Record) -> Self:
        return cls(
            tenant=row["tenant"],
            id=row["id"],
            digest=row["digest"],
            reply_topic=row["reply_topic"],
            brief=Brief.FromString(row["brief"] or b""),
            opening=Outcome.FromString(row["opening"]),
            result=frozen_result(row),
            unpublished=row["unpublished"],
            settled=row["due_at"] is None,
            followed_by=row["followed_by"],
        )


class FrozenResult(NamedTuple):
    """A result as it is stored. It is serialised once, so that every copy has these very bytes."""

    value: bytes | None
    status: int | None


def writeback_outcome(stored: bytes) -> Outcome:
    """Of a task that was not erased. Version 0.1.0 stored no bytes for a writeback that failed."""
    if not stored:
        return Outcome(failure=Error(code=ERROR_CODE_INTERNAL, message="The writeback failed."))
    return Outcome.FromString(stored)


def reply_topic_of(brief: Brief) -> str:
    """It is stored beside the brief, to outlast an erasure that the sender of an unfinished task must still hear of."""
    return brief.return_address.topic or brief.task.reply_topic


def freeze(result: Result | None) -> FrozenResult:
    return FrozenResult(None, None) if result is None else FrozenResult(result.SerializeToString(), result.status)


@dataclass(frozen=True)
class Acceptance:
    """What intake made of a task."""

    brief: Brief
    opening: Outcome
    memory_ids: Collection[str]


class Tasks:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._new = NewTasks(pool)
        self._accept = GroupCommit(pool, SQL["accept_task"])
        self._find_result = GroupCommit(pool, SQL["find_result"])

    async def accept(
        self,
        acceptance: Acceptance,
        *,
        result: FrozenResult,
        now: datetime,
        due_at: datetime | None,
        needs_model: bool = False,
        has_waited: bool = False,
        may_read_again: bool = False,
        commit: Commit | None = None,
    ) -> StoredTask | None:
        """Stores a new task durably. If its id is taken or its sender was erased, returns what stands instead.

        With `has_waited`, it replaces the waiting task of the same content.
        Raises Invalid, and stores nothing, for a follower whose case is no longer open.
        If an erasure has reached what intake read, the task is stored as erased. With `may_read_again`, it raises
        Outdated instead, and stores nothing.
        """
        brief, task = acceptance.brief, acceptance.brief.task
        scope = task.user, task.project, task.session
        reads = [*acceptance.memory_ids], [turn.task_id for turn in brief.turns], brief.context.revision
        stored = brief.SerializeToString(), acceptance.opening.SerializeToString(), *result
        head = task.tenant, task.id, brief.digest, *scope, reply_topic_of(brief), task.follows
        tail = now, due_at, brief.team or DEFAULT_NAME, needs_model
        new_row = TaskRow._make((*head, *reads, time_in(brief.sent_at), *stored, *tail))
        arguments = *new_row, has_waited, may_read_again
        try:
            if commit:
                row = await commit(EndingStatement(SQL["accept_task"], arguments, "is_new"))
            elif task.follows:
                # Alone, since it locks another task's row, which would break the order in which batches take locks.
                row = await self._accept.alone(*arguments)
            elif await self._new.insert(new_row):
                return None
            else:
                row = await self._accept(*arguments)
        except asyncpg.CheckViolationError as error:
            if (constraint := error.as_dict().get("constraint_name")) == "unless_outdated":
                raise Outdated from None
            if constraint != "case_is_open":
                raise
            raise Invalid("names a task that has just been followed by another, or erased.", field="follows") from None
        return None if row["is_new"] else StoredTask.from_row(row)

    async def find(self, tenant: str, task_id: str) -> StoredTask | None:
        row = await self._pool.fetchrow(SQL["find_task"], tenant, task_id)
        return StoredTask.from_row(row) if row else None

    async def result(self, tenant: str, task_id: str, *, written_back: bool = False) -> Result | None:
        """None while the task runs, and for a task that is not known. With `written_back`, until then too."""
        row = await self._find_result(tenant, task_id)
        frozen = frozen_result(row)
        return None if frozen is None or (written_back and row["writing_back"]) else Result.FromString(frozen)

    async def outcomes(self, tenant: str, task_id: str) -> list[Outcome]:
        """Of intake and of each finished step, oldest first."""
        stored = await self._pool.fetchval(SQL["outcomes"], tenant, task_id)
        return [Outcome.FromString(outcome) for outcome in stored or ()]

    async def end(self, result: Result, *, now: datetime) -> bool:
        """Ends a running task from outside its steps, and leaves the result for the sweeper. False if it had ended.

        Raises Locked during an erasure of its tenant, as do `look_again` and `mark_published`.
        """
        ending = result.tenant, result.task_id, *freeze(result), now
        return bool(await raising_locked(self._pool.fetchval(SQL["end_task"], *ending)))

    async def end_unseen(self, result: Result, *, now: datetime) -> bool:
        """Gives a task its result before it arrives. False if it has arrived."""
        ending = result.tenant, result.task_id, *freeze(result), now
        insert = partial(self._pool.fetchval, SQL["end_unseen_task"], *ending)
        return bool(await between_erasures(self._pool, result.tenant, insert))

    async def earlier_turns(self, task: Task) -> tuple[list[Turn], set[str]]:
        """The last answers in the task's session and scope, oldest first, and the memories that they read."""
        scope = task.tenant, task.session, task.user, task.project
        rows = await self._pool.fetch(SQL["earlier_turns"], *scope, REMEMBERED_TURNS)
        turns = [
            Turn(task_id=row["id"], question=question, answer=Result.FromString(row["result"]).answer)
            for row in reversed(rows)
            if (question := Brief.FromString(row["brief"]).task.question)
        ]
        return turns, {memory_id for row in rows for memory_id in row["memory_ids"]}

    async def count_open(self) -> int:
        """Those that have started and have no result."""
        return int(await self._pool.fetchval(SQL["count_open"]))

    async def postpone(self, task: StoredTask, *, deadline: datetime) -> None:
        """Has no effect on a task that has ended."""
        task.brief.deadline.FromDatetime(deadline)
        await self._pool.execute(SQL["replace_brief"], task.tenant, task.id, task.brief.SerializeToString())

    async def reopen_writeback(self, tenant: str, task_id: str) -> None:
        """Forgets a writeback that failed, so that its message runs it again. Its memories still take effect once."""
        stored = await self._pool.fetchval(SQL["writeback_outcome"], tenant, task_id)
        if stored is not None and writeback_outcome(stored).HasField("failure"):
            await self._pool.execute(SQL["reopen_writeback"], tenant, task_id, stored)

    async def take_due(self, *, now: datetime, most: int) -> list[StoredTask]:
        """Tasks that need the sweeper. They come due again soon, in case this sweeper dies with them."""
        rows = await self._pool.fetch(SQL["take_due"], now, now + _SWEEP_LEASE, most)
        return [StoredTask.from_row(row) for row in rows]

    async def look_again(self, task: StoredTask, *, at: datetime) -> None:
        await raising_locked(self._pool.execute(SQL["look_again_at"], task.tenant, task.id, at))

    async def mark_published(self, task: StoredTask) -> None:
        await raising_locked(self._pool.execute(SQL["mark_published"], task.tenant, task.id))

    async def prune(self, *, before: datetime, most: int) -> int:
        """Deletes tasks that ended or were abandoned before a time, with their steps, and returns how many.

        An escalation stays while it is open, and then for as long as its follower.
        """
        return int(await self._pool.fetchval(SQL["prune"], before, most))

    async def trace(self, tenant: str, task_id: str) -> Trace | None:
        task = await self.find(tenant, task_id)
        if task is None:
            return None
        trace = Trace(result=None if task.result is None else Result.FromString(task.result))
        if task.brief.HasField("task"):
            trace.brief.CopyFrom(task.brief)
        if task.brief.HasField("task") and not task.waits:
            trace.steps.add(role=Role.INTAKE, attempt=1, outcome=task.opening)
        for row in await self._pool.fetch(SQL["traced_steps"], tenant, task_id):
            trace.steps.add(
                **{name: row[name] for name in ("role", "round", "part", "attempt", "started_at", "finished_at")},
                outcome=None if row["outcome"] is None else Outcome.FromString(row["outcome"]),
                journal=dict(zip(row["keys"] or (), row["values"] or (), strict=True)),
            )
        return trace


def frozen_result(row: asyncpg.Record) -> bytes | None:
    erased = row["erased"] and Result(task_id=row["id"], tenant=row["tenant"], status=STATUS_ERASED).SerializeToString()
    return erased or row["result"]
