"""The one way to change memory: under the tenants' locks, with an entry in the log for each change."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

from asyncpg import LockNotAvailableError, Record
from google.protobuf.timestamp_pb2 import Timestamp

from veche_pipeline.core.clock import Clock
from veche_pipeline.core.giving_way import holding
from veche_pipeline.core.tenant_batching import Locked
from veche_pipeline.database.pool import Connection, Pool, statements
from veche_pipeline.memory.store.reasons import ChangeReason, Why, as_reason, named, superseded_by
from veche_pipeline.memory.store.records import individuals, is_row, is_task_episode, owner_of, status_of_text
from veche_pipeline.memory.store.scopes import scope_of, slot_of, thread_of
from veche_schemas.enums import short_name
from veche_schemas.errors import Invalid
from veche_schemas.v1.memory_pb2 import (
    KIND_CONSTRAINT,
    MEMORY_STATUS_ACTIVE,
    MEMORY_STATUS_PENDING,
    MEMORY_STATUS_SUPERSEDED,
    Change,
    Memory,
    MemoryStatus,
    Receipt,
)

T = TypeVar("T")

SQL = statements(Path(__file__).with_suffix(".sql"))
POLICY = "policy"
_USUAL_WAIT = "500ms"


@dataclass(slots=True, eq=False)
class Entry:
    """A memory, with what its row holds beside it."""

    memory: Memory
    fingerprint: bytes
    wording: bytes
    position: int = 0
    # Set only until it is first saved.
    vector: bytes | None = None
    embedder: str | None = None

    def receipt(self) -> Receipt:
        latest = self.memory.standing
        return Receipt(id=self.memory.id, status=self.memory.status, reason=latest.reason, mentions=latest.mentions)


class Edit:
    """The changes of one transaction. It holds one Entry for each memory, so every reader sees the others' changes."""

    def __init__(self, connection: Connection, revisions: dict[str, int], now: datetime) -> None:
        self.connection = connection
        self.revisions = revisions
        self.now = now
        # The same, for messages. Copying it is several times quicker than converting `now` for each.
        self.stamp = Timestamp()
        self.stamp.FromDatetime(now)
        self.entries: dict[tuple[str, str], Entry] = {}
        # What this edit adds to each writer's record.
        self.written: Counter[str] = Counter()
        self.wrong: Counter[str] = Counter()
        # Every change so far to a memory with triples, in order.
        self.changed_triples: list[Entry] = []
        self.committed = self.abandoned = False
        self._unsaved: dict[Entry, None] = {}
        self._changes: list[tuple[str, int, str, datetime, bytes]] = []
        self._retired: list[tuple[Memory, str]] = []

    def adopt(self, row: Record) -> Entry:
        memory = Memory.FromString(row["body"])
        entry = Entry(memory, row["fingerprint"], row["wording"], row["position"])
        return self.entries.setdefault((memory.tenant, memory.id), entry)

    async def fetch(self, statement: str, *arguments: object) -> list[Entry]:
        return [self.adopt(row) for row in await self.connection.fetch(statement, *arguments)]

    async def load(self, names: Iterable[tuple[str, str]]) -> None:
        """Brings the memories that exist, by tenant and id, into `entries`."""
        if missing := set(names) - self.entries.keys():
            await self.fetch(SQL["by_id"], *zip(*missing, strict=True))

    async def find(self, tenant: str, id_: str) -> Entry | None:
        await self.load([(tenant, id_)])
        return self.entries.get((tenant, id_))

    async def find_all(self, tenant: str, ids: Collection[str]) -> list[Entry]:
        """Those that exist, in order."""
        await self.load((tenant, id_) for id_ in ids)
        return [entry for id_ in ids if (entry := self.entries.get((tenant, id_)))]

    async def require(self, tenant: str, id_: str) -> Entry:
        if not (entry := await self.find(tenant, id_)):
            raise Invalid(f"this tenant has no memory '{id_}'", field="id")
        return entry

    def record(
        self,
        entry: Entry,
        status: MemoryStatus.ValueType,
        why: Why,
        *,
        by: str = "",
        actor: str = POLICY,
        note: str = "",
    ) -> None:
        """Logs a change to the entry under the next revision. Set its other fields first.

        `by` is the memory to which it gives way, if it is superseded.
        """
        memory, latest, reason = entry.memory, entry.memory.standing, as_reason(why)
        memory.status = latest.status = status
        latest.id, latest.reason, latest.actor, latest.note = memory.id, reason.text, actor, note
        del latest.mentions[:]
        latest.mentions.extend(reason.mentions)
        latest.superseded_by = by if status == MEMORY_STATUS_SUPERSEDED else ""
        latest.flagged = latest.flagged and status == MEMORY_STATUS_ACTIVE
        self.log(memory.tenant, latest)
        self.put(entry)

    def retire(
        self,
        entry: Entry,
        status: MemoryStatus.ValueType,
        why: Why,
        *,
        by: str = "",
        actor: str = POLICY,
        note: str = "",
    ) -> None:
        """Like `record`. What derives from it follows on saving, except the memory `by` which it is replaced."""
        self.record(entry, status, why, by=by, actor=actor, note=note)
        self._retired.append((entry.memory, by))

    def log(self, tenant: str, change: Change) -> None:
        self.revisions[tenant] = change.revision = self.revisions[tenant] + 1
        change.at.CopyFrom(self.stamp)
        self.keep(tenant, change)

    def keep(self, tenant: str, change: Change) -> None:
        """Appends a change that already has its revision and time."""
        self._changes.append((tenant, change.revision, change.id, _moment(change.at), change.SerializeToString()))

    def put(self, entry: Entry) -> None:
        """Saves an entry whose latest change the caller has logged."""
        self.entries[entry.memory.tenant, entry.memory.id] = entry
        self._unsaved[entry] = None
        if entry.memory.facts and not is_task_episode(entry.memory):
            self.changed_triples.append(entry)

    async def save(self) -> list[Entry]:
        """Sends the changes to Postgres, uncommitted. Returns what was retired for deriving from a retired memory."""
        followers: list[Entry] = []
        while self._changes:
            rows = [_row(entry) for entry in self._unsaved]
            successors = [superseded_by(entry.memory.standing) or None for entry in self._unsaved]
            teams = [entry.memory.team for entry in self._unsaved]
            await self.connection.execute(SQL["append"], rows, *zip(*self._changes, strict=True), successors, teams)
            self._unsaved, self._changes = {}, []
            followers += await self._retire_children()
        if writers := sorted(self.written | self.wrong):
            counts = [self.written[writer] for writer in writers], [self.wrong[writer] for writer in writers]
            await self.connection.execute(SQL["credit"], writers, *counts)
            self.written, self.wrong = Counter(), Counter()
        return followers

    async def _retire_children(self) -> list[Entry]:
        by_tenant: dict[str, dict[str, tuple[Memory, str]]] = defaultdict(dict)
        for parent, successor in self._retired:
            by_tenant[parent.tenant][parent.id] = parent, successor
        self._retired = []
        retired = []
        for tenant, parents in by_tenant.items():
            for child in await self.fetch(SQL["children"], tenant, list(parents)):
                causes = (parents[id_] for id_ in child.memory.derived_from if id_ in parents)
                cause = next((parent for parent, successor in causes if successor != child.memory.id), None)
                if cause and is_open(child.memory):
                    self.retire(child, status_of_text(cause), because_of(cause), by=cause.id)
                    retired.append(child)
        return retired


@dataclass(frozen=True)
class Log:
    pool: Pool
    clock: Clock
    _locks: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary, init=False)

    @asynccontextmanager
    async def edit(self, tenant: str) -> AsyncIterator[Edit]:
        """Everything is durable on leaving the block, or nothing is."""
        # However many edits wait for a tenant, they keep only one connection from the other tenants.
        lock = self._locks.setdefault(tenant, asyncio.Lock())
        async with holding(lock), self._transaction([tenant], lock_timeout=None) as edit:
            yield edit

    async def edit_together(self, tenants: Collection[str], work: Callable[[Edit], Awaitable[T]]) -> T:
        """As `edit`, but no tenant stays locked during a long wait for another. `work` may be undone and repeated."""
        while len(tenants) != 1:
            with suppress(Locked):
                return await self.edit_unless_locked(tenants, work)
            for tenant in tenants:
                async with self.edit(tenant):
                    pass
        async with self.edit(*tenants) as edit:
            return await work(edit)

    async def edit_unless_locked(self, tenants: Collection[str], work: Callable[[Edit], Awaitable[T]]) -> T:
        """As `edit`, but raises Locked when it has waited for a lock for longer than other edits usually take."""
        try:
            async with self._transaction(tenants, lock_timeout=_USUAL_WAIT) as edit:
                return await work(edit)
        except LockNotAvailableError:
            raise Locked(*tenants) from None

    @asynccontextmanager
    async def _transaction(self, tenants: Collection[str], *, lock_timeout: str | None) -> AsyncIterator[Edit]:
        edit = None
        try:
            async with self.pool.acquire() as connection, connection.transaction():
                locked = await connection.fetch(SQL["lock"], list(tenants), lock_timeout)
                edit = Edit(connection, {row["tenant"]: row["revision"] for row in locked}, self.clock())
                yield edit
                await edit.save()
            edit.committed = True
        finally:
            if edit:
                edit.abandoned = not edit.committed


def is_open(memory: Memory) -> bool:
    return memory.status in (MEMORY_STATUS_ACTIVE, MEMORY_STATUS_PENDING)


def because_of(parent: Memory) -> ChangeReason:
    status = short_name(Change(status=status_of_text(parent)), "status")
    return "It derives from " + named(parent.id) + f", which is {status}."


def _row(entry: Entry) -> tuple[object, ...]:
    """In the order of the type memory_row."""
    memory, latest = entry.memory, entry.memory.standing
    scope, task_episode = scope_of(memory), is_task_episode(memory)
    return (
        memory.tenant,
        memory.id,
        scope,
        owner_of(memory),
        memory.task_id or None,
        latest.revision,
        memory.status,
        memory.kind,
        task_episode,
        not task_episode and (memory.kind == KIND_CONSTRAINT or bool(memory.facts)),
        latest.flagged,
        entry.fingerprint,
        entry.wording,
        slot_of(scope, memory.key) if memory.key or task_episode else None,
        0 if task_episode else thread_of(memory),
        entry.position,
        [*memory.derived_from, *memory.decision.memory_ids, *filter(None, [latest.version_of])] or None,
        _indexed_individuals(memory),
        latest.confidence,
        _moment(latest.confirmed_at),
        _moment(latest.at),
        memory.expires_at.ToDatetime(UTC) if memory.HasField("expires_at") else None,
        memory.SerializeToString(),
        entry.vector,
        entry.embedder,
    )


def _moment(stamp: Timestamp) -> datetime:
    return _converted(stamp.seconds, stamp.nanos)


@lru_cache(maxsize=64)
def _converted(seconds: int, nanos: int) -> datetime:
    """The changes of one edit share their time, and converting it is slow."""
    return Timestamp(seconds=seconds, nanos=nanos).ToDatetime(UTC)


def _indexed_individuals(memory: Memory) -> list[str] | None:
    """They serve to find a memory from another scope, or one that lost triples. Most rows are neither."""
    if is_row(memory) and not (memory.user or memory.project or memory.standing.replaced_facts):
        return None
    return sorted(individuals(memory.facts)) or None
