"""Reads the log: memory as it is or was, and how it got there. And goes back, by adding to it."""

from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from asyncpg import Record

from veche_pipeline.database.pool import Connection, Pool, statements
from veche_pipeline.memory.store.log import Edit, is_open
from veche_pipeline.memory.store.reasons import superseded_by
from veche_pipeline.memory.store.records import is_row
from veche_pipeline.memory.store.rows import memory_as_of
from veche_pipeline.memory.store.scopes import scopes_open_to, slot_of
from veche_schemas.errors import Invalid
from veche_schemas.v1.memory_command_pb2 import MemoryCommand, MemoryEvent
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ERASED, MEMORY_STATUS_RETRACTED, Change, Memory
from veche_schemas.v1.task_pb2 import Task

SQL = statements(Path(__file__).with_suffix(".sql"))
_PAGE = 2000


@dataclass(frozen=True)
class History:
    """What was erased is missing from every revision."""

    pool: Pool

    async def head(self, tenant: str) -> int:
        return int(await self.pool.fetchval(SQL["head"], tenant))

    async def revision_at(self, tenant: str, moment: datetime) -> int:
        return int(await self.pool.fetchval(SQL["revision_at"], tenant, moment))

    async def memory(self, tenant: str, id_: str) -> Memory:
        """Raises Invalid if there is none."""
        if (body := await self.pool.fetchval(SQL["memory"], tenant, id_)) is None:
            raise Invalid(f"this tenant has no memory '{id_}'", field="id")
        return Memory.FromString(body)

    async def changes(self, tenant: str, id_: str) -> list[Change]:
        return await changes_of(self.pool, tenant, [id_])

    async def latest_changes(self, tenant: str, limit: int) -> list[Change]:
        """Oldest first."""
        rows = await self.pool.fetch(SQL["latest_changes"], tenant, limit)
        return [Change.FromString(row["body"]) for row in reversed(rows)]

    async def memories(
        self, tenant: str, *, user: str | None = None, revision: int | None = None
    ) -> AsyncIterator[Memory]:
        """In every status, as of one revision, by their last change. With `user`, only those narrowed to that user."""
        async for row in self.rows(tenant, user=user, revision=revision):
            if memory := memory_as_of(row):
                yield memory

    async def difference(self, tenant: str, earlier: int, later: int) -> AsyncIterator[tuple[Change | None, Memory]]:
        """Each memory that changed in between: how it stood before, if it existed, and the memory after."""
        if earlier > later:
            raise Invalid(f"revision {earlier:,} comes after {later:,}")
        async for row in self.rows(tenant, revision=later, after=earlier):
            if memory := memory_as_of(row):
                yield _change(row["before"]), memory

    async def to_review(self, tenant: str, limit: int | None = None) -> list[Memory]:
        """Pending and flagged memories, longest waiting first."""
        return [Memory.FromString(row["body"]) for row in await self.pool.fetch(SQL["to_review"], tenant, limit)]

    async def precedents(self, task: Task, now: datetime, limit: int) -> list[Memory]:
        """The latest episodes of tasks with the same scope and type, unless a memory that they used was retired."""
        rows = await self.pool.fetch(SQL["precedents"], slot_of(scopes_open_to(task)[-1], task.type), now, limit)
        return [Memory.FromString(row["body"]) for row in rows]

    async def rows(
        self,
        tenant: str,
        *,
        user: str | None = None,
        revision: int | None = None,
        after: int | None = None,
        whole: bool = False,
    ) -> AsyncIterator[Record]:
        head = await self.head(tenant)
        revision = head if revision is None else known_revision(revision, head)
        reached = known_revision(after or 0, head)
        while rows := await self.pool.fetch(SQL["as_of"], tenant, revision, reached, _PAGE, user, after, whole):
            for row in rows:
                yield row
            reached = rows[-1]["revision"]


def known_revision(revision: int, head: int) -> int:
    if not 0 <= revision <= head:
        raise Invalid(f"must be from 0 to {head}, this tenant's latest", field="revision")
    return revision


async def revert(edit: Edit, command: MemoryCommand) -> MemoryEvent:
    revision = known_revision(command.revert.revision, edit.revisions[command.tenant])
    event = MemoryEvent()
    for row in await edit.connection.fetch(SQL["to_revert"], command.tenant, revision):
        entry = edit.adopt(row)
        if is_row(entry.memory):
            continue  # Its table would not send the present values again.
        if then := _change(row["change"]):
            entry.memory.standing.CopyFrom(then)
            status, reason = then.status, f"Restored to how it stood at revision {revision}."
        elif is_open(entry.memory):
            status, reason = MEMORY_STATUS_RETRACTED, f"Undone by the return to revision {revision}."
        else:
            continue
        edit.record(
            entry, status, reason, by=superseded_by(then) if then else "", actor=command.actor, note=command.note
        )
        event.receipts.append(entry.receipt())
    return event


def _change(body: bytes | None) -> Change | None:
    change = Change.FromString(body) if body else None
    return change if change and change.status != MEMORY_STATUS_ERASED else None


async def changes_of(database: Pool | Connection, tenant: str, ids: Collection[str]) -> list[Change]:
    """Oldest first."""
    return [Change.FromString(row["body"]) for row in await database.fetch(SQL["changes"], tenant, ids)]


async def rows_superseded_by(database: Pool | Connection, tenant: str, ids: Collection[str]) -> list[Record]:
    """The memories that gave way to these, as rows that an Edit can adopt."""
    return await database.fetch(SQL["superseded_by"], tenant, ids)


async def stored_memories(pool: Pool, tenant: str, ids: Collection[str]) -> dict[str, Memory]:
    """Those that exist. PostgreSQL takes no NUL, and no id holds one."""
    wanted = [id_ for id_ in ids if id_ and "\0" not in id_]
    rows = await pool.fetch(SQL["memories_by_id"], tenant, wanted) if wanted else []
    return {memory.id: memory for memory in (Memory.FromString(row["body"]) for row in rows)}
