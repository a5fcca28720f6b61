"""The view of what holds whatever the question: each scope's active constraints and triples."""

from __future__ import annotations

import asyncio
import heapq
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from cachetools import LRUCache

from veche_pipeline.database.pool import Connection, Pool, statements
from veche_pipeline.memory.rules.admitted import rule_facts
from veche_pipeline.memory.store.heads import Head
from veche_pipeline.memory.store.records import expiry, individuals, is_only_for_rules, is_remembered
from veche_pipeline.memory.store.rows import Place, memory_as_of, place_of
from veche_pipeline.memory.store.scopes import scope_of_decision
from veche_schemas.v1.memory_pb2 import KIND_CONSTRAINT, MEMORY_STATUS_ACTIVE, Memory, Sensitivity
from veche_schemas.v1.rules_pb2 import Fact

if TYPE_CHECKING:
    from veche_ontology import Knowledge
    from veche_pipeline.teams.team import Team

SQL = statements(Path(__file__).with_suffix(".sql"))
_KEPT_SCOPES = 20_000
TEAM_VERSIONS = 3


class TeamFacts:
    """One scope's triples as one version of a team reads them."""

    def __init__(self, team: Team) -> None:
        self._team = team
        self.facts: dict[str, Sequence[Fact]] = {}
        # By clearance, the memories that are above it.
        self.hidden: dict[int, set[str]] = {clearance: set() for clearance in Sensitivity.values()[1:]}
        # For what decisions left: the id of each one's task, and that task's scope unless it is the whole tenant.
        self.left_by: dict[str, str] = {}
        self.left_in: dict[str, str] = {}

    @cached_property
    def knowledge(self) -> Knowledge:
        """Closed on first use and maintained from then on. Only the tenant-wide scope needs it."""
        knowledge = self._team.ontology.knowledge()
        knowledge.add_all(self.facts.items())
        return knowledge

    def add(self, memory: Memory) -> None:
        if not (facts := rule_facts(memory, self._team.config.memory)):
            return
        self.facts[memory.id] = facts
        if is_remembered(memory):
            self.left_by[memory.id] = memory.task_id
            if scope := scope_of_decision(memory):
                self.left_in[memory.id] = scope
        for clearance in range(1, memory.sensitivity):
            self.hidden[clearance].add(memory.id)
        if "knowledge" in vars(self):
            self.knowledge.add(memory.id, facts)

    def remove(self, memory: Memory) -> None:
        for hidden in self.hidden.values():
            hidden.discard(memory.id)
        self.left_by.pop(memory.id, None)
        self.left_in.pop(memory.id, None)
        if self.facts.pop(memory.id, None) and "knowledge" in vars(self):
            self.knowledge.retract(memory.id)


class ScopeFacts:
    """One scope."""

    def __init__(self) -> None:
        self.revision = 0
        # Of the last change that selection could notice. It reads neither rows nor what decisions leave.
        self.selection_revision = 0
        self.following = asyncio.Lock()
        self.constraints: dict[Place, Memory] = {}
        self._naming: dict[str, set[Place]] = defaultdict(set)
        self._memories: dict[Place, Memory] = {}
        self._expiries: list[tuple[float, Place]] = []
        self._by_team: LRUCache[str, TeamFacts] = LRUCache(TEAM_VERSIONS)

    def for_team(self, team: Team) -> TeamFacts:
        if (team_facts := self._by_team.get(team.version)) is None:
            team_facts = self._by_team[team.version] = TeamFacts(team)
            for memory in self._memories.values():
                team_facts.add(memory)
        return team_facts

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
        for team_facts in self._by_team.values():
            team_facts.add(memory)

    def _remove(self, place: Place, memory: Memory) -> None:
        self.constraints.pop(place, None)
        for name in _linked_names(memory):
            self._naming[name].discard(place)
            if not self._naming[name]:
                del self._naming[name]
        for team_facts in self._by_team.values():
            team_facts.remove(memory)


def _linked_names(memory: Memory) -> set[str]:
    """The individuals through which selection may find it."""
    return set() if is_only_for_rules(memory) else individuals(memory.facts)


class StandingView:
    def __init__(self) -> None:
        self._scopes: LRUCache[str, ScopeFacts] = LRUCache(_KEPT_SCOPES)

    async def facts_for(self, database: Pool | Connection, head: Head, now: datetime) -> dict[str, ScopeFacts]:
        """By scope, at least as new as `head`. Scopes that hold nothing are left out."""
        standing_facts = {scope: self.of_scope(scope) for scope in head.standing}
        for scope, scope_facts in standing_facts.items():
            if scope_facts.revision < head.standing[scope]:
                await _follow(database, scope, scope_facts, head.standing[scope])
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
    async with scope_facts.following:
        if scope_facts.revision < revision:
            for row in await database.fetch(SQL["since"], scope, scope_facts.revision):
                memory = Memory.FromString(row["body"]) if row["body"] else None
                scope_facts.set(place_of(row), memory)
                if not (memory and is_only_for_rules(memory)):
                    scope_facts.selection_revision = row["revision"]
                scope_facts.revision = row["revision"]


async def facts_as_of(database: Pool, head: Head, revision: int, now: datetime) -> dict[str, ScopeFacts]:
    """Built afresh from the log. What has been erased since is missing."""
    standing_facts = {scope: ScopeFacts() for scope in head.standing}
    for scope, scope_facts in standing_facts.items():
        for row in await database.fetch(SQL["as_of"], scope, revision):
            scope_facts.set(place_of(row), memory_as_of(row))
        scope_facts.expire(now)
    return standing_facts
