"""The view of what holds whatever the question: each scope's active constraints and triples."""

from __future__ import annotations

import asyncio
import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, WeakSet

from cachetools import LRUCache

from veche_pipeline.core.giving_way import holding
from veche_pipeline.database.pool import Connection, Pool, statements
from veche_pipeline.memory.rules.closed_facts import ClosedFacts
from veche_pipeline.memory.store.heads import Head
from veche_pipeline.memory.store.records import expiry, individuals, is_only_for_rules
from veche_pipeline.memory.store.rows import Place, memory_as_of, place_of
from veche_schemas.v1.memory_pb2 import KIND_CONSTRAINT, MEMORY_STATUS_ACTIVE, Memory

if TYPE_CHECKING:
    from veche_pipeline.teams.team import Team

SQL = statements(Path(__file__).with_suffix(".sql"))
_KEPT_SCOPES = 20_000
_ROWS_IN_A_SLICE = 300


class ScopeFacts:
    """One scope."""

    def __init__(self) -> None:
        self.revision = 0
        # Of the last change that selection could notice. It reads neither rows nor what decisions leave.
        self.selection_revision = 0
        self.following = asyncio.Lock()
        self.is_half_read = False  # Some of the log's changes are in, and it stands at no revision.
        self.triple_count = 0
        self.constraints: dict[Place, Memory] = {}
        self._naming: dict[str, set[Place]] = defaultdict(set)
        self._memories: dict[Place, Memory] = {}
        self._expiries: list[tuple[float, Place]] = []
        # Each goes when its version of a team is let go.
        self._by_team: WeakKeyDictionary[Team, tuple[ScopeFacts | None, ClosedFacts]] = WeakKeyDictionary()
        self._told_of_changes: WeakSet[ClosedFacts] = WeakSet()

    @property
    def memories(self) -> Iterable[Memory]:
        return self._memories.values()

    def closed(self, team: Team, over: ScopeFacts | None = None) -> ClosedFacts:
        """Its triples, together with those of the wider scope `over`. They are kept up to date from now on."""
        kept = self._by_team.get(team)
        if kept is None or kept[0] is not over:
            scopes = [over, self] if over else [self]
            closed = ClosedFacts(team, chain.from_iterable(each.memories for each in scopes))
            for each in scopes:
                each._told_of_changes.add(closed)
            kept = self._by_team[team] = over, closed
        return kept[1]

    def naming(self, individual: str, *, most: int) -> list[Memory]:
        """The memories whose triples name it, or none if there are more than `most`."""
        places = self._naming.get(individual, ())
        return [self._memories[place] for place in sorted(places)] if len(places) <= most else []

    def set(self, place: Place, memory: Memory | None) -> None:
        """Anything but an active memory empties the place."""
        old = self._memories.get(place)
        if old is not None and old is not memory and old == memory:
            return  # A writer meets its own changes again in the log.
        if old:
            del self._memories[place]
            self._remove(place, old)
        if memory and memory.status == MEMORY_STATUS_ACTIVE:
            self._add(place, memory)

    def expire(self, now: datetime) -> None:
        while self._expiries and self._expiries[0][0] <= now.timestamp():
            expires, place = heapq.heappop(self._expiries)
            if place in self._memories and expiry(self._memories[place]) == expires:
                self.set(place, None)

    def _add(self, place: Place, memory: Memory) -> None:
        self._memories[place] = memory
        if memory.kind == KIND_CONSTRAINT:
            self.constraints[place] = memory
        if memory.HasField("expires_at"):
            heapq.heappush(self._expiries, (expiry(memory), place))
        for name in _linked_names(memory):
            self._naming[name].add(place)
        self.triple_count += len(memory.facts)
        for closed in self._told_of_changes or ():
            closed.note(memory.id, memory)

    def _remove(self, place: Place, memory: Memory) -> None:
        self.constraints.pop(place, None)
        for name in _linked_names(memory):
            self._naming[name].discard(place)
            if not self._naming[name]:
                del self._naming[name]
        self.triple_count -= len(memory.facts)
        for closed in self._told_of_changes or ():
            closed.note(memory.id, None)


def _linked_names(memory: Memory) -> set[str]:
    """The individuals through which selection may find it."""
    return set() if is_only_for_rules(memory) else individuals(memory.facts)


class StandingView:
    def __init__(self) -> None:
        self._scopes: LRUCache[str, ScopeFacts] = LRUCache(_KEPT_SCOPES)

    async def facts_for(self, database: Pool | Connection, head: Head, now: datetime) -> dict[str, ScopeFacts]:
        """By scope, at least as new as `head`. Scopes that hold nothing are left out."""
        standing_facts = {scope: self.of_scope(scope) for scope in head.standing}
        while True:
            for scope, scope_facts in standing_facts.items():
                if scope_facts.revision < head.standing[scope] or scope_facts.is_half_read:
                    await _follow(database, scope, scope_facts, head.standing[scope])
            if not any(each.is_half_read for each in standing_facts.values()):
                break
        for scope_facts in standing_facts.values():
            scope_facts.expire(now)
        return standing_facts

    def of_scope(self, scope: str) -> ScopeFacts:
        if (scope_facts := self._scopes.get(scope)) is None:
            scope_facts = self._scopes[scope] = ScopeFacts()
        return scope_facts

    def forget(self, scopes: Sequence[str]) -> None:
        for scope in scopes:
            self._scopes.pop(scope, None)


async def _follow(database: Pool | Connection, scope: str, scope_facts: ScopeFacts, revision: int) -> None:
    async with holding(scope_facts.following):
        if scope_facts.revision >= revision and not scope_facts.is_half_read:
            return
        rows = await database.fetch(SQL["since"], scope, scope_facts.revision)
        scope_facts.is_half_read = True
        for number, row in enumerate(rows, 1):
            memory = Memory.FromString(row["body"]) if row["body"] else None
            scope_facts.set(place_of(row), memory)
            if not (memory and is_only_for_rules(memory)):
                scope_facts.selection_revision = row["revision"]
            if number % _ROWS_IN_A_SLICE == 0:
                await asyncio.sleep(0)
        scope_facts.is_half_read = False
        scope_facts.revision = rows[-1]["revision"] if rows else scope_facts.revision


async def facts_as_of(database: Pool, head: Head, revision: int, now: datetime) -> dict[str, ScopeFacts]:
    """Built afresh from the log. What has been erased since is missing."""
    standing_facts = {scope: ScopeFacts() for scope in head.standing}
    for scope, scope_facts in standing_facts.items():
        for number, row in enumerate(await database.fetch(SQL["as_of"], scope, revision), 1):
            scope_facts.set(place_of(row), memory_as_of(row))
            if number % _ROWS_IN_A_SLICE == 0:
                await asyncio.sleep(0)
        scope_facts.expire(now)
    return standing_facts
