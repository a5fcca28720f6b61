"""Standing facts as they were. Each scope is built once, and then moved from one point of its past to the next."""

import asyncio
from bisect import bisect_right, insort
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from datetime import datetime
from operator import itemgetter

from cachetools import LRUCache

from veche_pipeline.database.pool import Pool
from veche_pipeline.memory.rules.standing import ScopeFacts
from veche_pipeline.memory.store.heads import Head
from veche_pipeline.memory.store.records import expiry, has_expired, is_remembered
from veche_pipeline.memory.store.rows import Place, memory_as_of, place_of
from veche_pipeline.memory.store.sameness import key_of
from veche_pipeline.memory.store.scopes import scope_of, scopes_open_to, thread_of
from veche_pipeline.sandbox.sql import SQL
from veche_schemas.v1.memory_pb2 import KIND_CONSTRAINT, Memory
from veche_schemas.v1.task_pb2 import Task

_KEPT_SCOPES = 1024
_APPLIED_AT_ONCE = 200

Changes = dict[Place, Memory | None]


@dataclass(frozen=True)
class Moment:
    revision: int
    at: datetime
    # What decisions left after this revision is left out.
    remembered_by: int


class _PastScope:
    def __init__(self) -> None:
        self.facts = ScopeFacts()
        self.moment: Moment | None = None
        self.erased_by = 0  # The revision up to which erased memories have been taken out.
        self._expiring: dict[Place, Memory] = {}
        self._expiries: list[tuple[float, Place]] = []
        self._readers = 0
        self._unread = asyncio.Event()
        self._unread.set()

    def crossed_by_moving_to(self, at: datetime) -> Changes:
        """The memories whose end lies between its present time and `at`, whichever is earlier."""
        times = sorted([at.timestamp(), (self.moment.at if self.moment else at).timestamp()])
        first, last = (bisect_right(self._expiries, time, key=itemgetter(0)) for time in times)
        return {place: self._expiring.get(place) for _, place in self._expiries[first:last] if place in self._expiring}

    async def apply(self, changes: Changes, at: datetime) -> None:
        """Waits for those who read it as it is."""
        if changes:
            await self._unread.wait()
        for count, (place, memory) in enumerate(changes.items(), 1):
            known = self._expiring.pop(place, None)
            if memory and memory.HasField("expires_at"):
                self._expiring[place] = memory
                if known is None or expiry(known) != expiry(memory):
                    insort(self._expiries, (expiry(memory), place))
            self.facts.set(place, None if memory is None or has_expired(memory, at) else memory)
            if count % _APPLIED_AT_ONCE == 0:
                await asyncio.sleep(0)

    @contextmanager
    def held_still(self) -> Iterator[ScopeFacts]:
        self._readers += 1
        self._unread.clear()
        try:
            yield self.facts
        finally:
            self._readers -= 1
            if not self._readers:
                self._unread.set()


class Archive:
    """A move costs as much as changed between the two moments, so tasks are best read in the order that they ran."""

    def __init__(self, pool: Pool, extra: Sequence[Memory] = ()) -> None:
        self.extra = extra
        self.pool = pool
        self._keys = {key_of(memory) for memory in extra if memory.key}
        self._names = {(memory.tenant, memory.id) for memory in extra}
        self._supposed: dict[str, Changes] = {}
        for position, memory in enumerate(extra):
            if memory.facts or memory.kind == KIND_CONSTRAINT:
                self._supposed.setdefault(scope_of(memory), {})[Place(thread_of(memory), -1 - position)] = memory
        self._scopes: LRUCache[str, _PastScope] = LRUCache(_KEPT_SCOPES)
        self._moving = asyncio.Lock()

    def replaces(self, stored: Memory) -> bool:
        """An extra memory takes the place of the one with its id, and of the one with its scope and key."""
        return bool(self.extra) and ((stored.tenant, stored.id) in self._names or key_of(stored) in self._keys)

    def forget(self, scopes: Sequence[str]) -> None:
        for scope in scopes:
            self._scopes.pop(scope, None)

    @asynccontextmanager
    async def facts_for(self, task: Task, head: Head, moment: Moment) -> AsyncIterator[dict[str, ScopeFacts]]:
        """By scope. They stay as they are until the block ends. What has been erased since is missing."""
        scopes = [scope for scope in scopes_open_to(task) if scope in head.standing or scope in self._supposed]
        async with self._moving:
            moved = {
                scope: await self._moved(task.tenant, scope, head.standing.get(scope, 0), moment) for scope in scopes
            }
        with ExitStack() as held:
            yield {scope: held.enter_context(past.held_still()) for scope, past in moved.items()}

    async def _moved(self, tenant: str, scope: str, latest: int, moment: Moment) -> _PastScope:
        # It is out of the cache while it moves, so that a cancellation leaves none that is halfway.
        past = self._scopes.pop(scope, None) or _PastScope()
        revision = min(moment.revision, latest)
        old, new = past.moment, Moment(revision, moment.at, min(moment.remembered_by, revision))
        changes = past.crossed_by_moving_to(new.at) if old else {**self._supposed.get(scope, {})}
        if old is None:
            rows = await self.pool.fetch(SQL["scope_as_of"], scope, new.revision, new.remembered_by)
        elif (old.revision, old.remembered_by) != (new.revision, new.remembered_by) or latest > past.erased_by:
            spans = *sorted([old.revision, new.revision]), *sorted([old.remembered_by, new.remembered_by])
            arguments = scope, new.revision, new.remembered_by, tenant, *spans, past.erased_by
            rows = await self.pool.fetch(SQL["scope_changes"], *arguments)
        else:
            rows = []
        for count, row in enumerate(rows, 1):
            memory = memory_as_of(row)
            is_left_out = memory and (self.replaces(memory) or (row["is_later"] and is_remembered(memory)))
            changes[place_of(row)] = None if is_left_out else memory
            if count % _APPLIED_AT_ONCE == 0:
                await asyncio.sleep(0)
        await past.apply(changes, new.at)
        past.moment, past.erased_by = new, max(latest, past.erased_by)
        self._scopes[scope] = past
        return past
