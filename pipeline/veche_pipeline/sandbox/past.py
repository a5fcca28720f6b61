"""Memory as it stood at one revision and time, perhaps with memories that were never stored."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from cachetools import LRUCache

from veche_pipeline.database.pool import Pool
from veche_pipeline.memory.memories import Decision, Selection
from veche_pipeline.memory.reader import MemoryReader, Snapshot
from veche_pipeline.memory.rules.standing import SQL as STANDING
from veche_pipeline.memory.rules.standing import ScopeFacts
from veche_pipeline.memory.store.heads import Head
from veche_pipeline.memory.store.history import known_revision
from veche_pipeline.memory.store.masking import as_read_with, clearance_needed
from veche_pipeline.memory.store.records import has_expired, is_remembered
from veche_pipeline.memory.store.rows import Place, memory_as_of, place_of
from veche_pipeline.memory.store.sameness import key_of
from veche_pipeline.memory.store.scopes import scope_of, scopes_open_to, thread_of
from veche_pipeline.sandbox.sql import SQL
from veche_pipeline.teams.team import Team
from veche_schemas.v1.memory_pb2 import KIND_CONSTRAINT, REASON_RELEVANT, REASON_SUPERSEDED, Context, Memory
from veche_schemas.v1.rules_pb2 import Fact
from veche_schemas.v1.task_pb2 import Task

_KEPT_SCOPES = 64


class Archive:
    """Rebuilds past constraints and triples. Tasks that saw the same ones share them, and their closure."""

    def __init__(self, pool: Pool, extra: Sequence[Memory] = ()) -> None:
        self.extra = extra
        self.pool = pool
        self._keys = {key_of(memory) for memory in extra if memory.key}
        self._names = {(memory.tenant, memory.id) for memory in extra}
        self._standing = [(scope_of(each), each) for each in extra if each.facts or each.kind == KIND_CONSTRAINT]
        self._scopes: LRUCache[tuple[object, ...], ScopeFacts] = LRUCache(_KEPT_SCOPES)

    def replaces(self, stored: Memory) -> bool:
        """An extra memory takes the place of the one with its id, and of the one with its scope and key."""
        return (stored.tenant, stored.id) in self._names or key_of(stored) in self._keys

    async def facts_for(
        self, task: Task, head: Head, revision: int, at: datetime, remembered_by: int | None
    ) -> dict[str, ScopeFacts]:
        """With `remembered_by`, it leaves out what decisions left after that revision."""
        stocked = {*head.standing, *(scope for scope, _ in self._standing)}
        scopes = (scope for scope in scopes_open_to(task) if scope in stocked)
        return {scope: await self._of_scope(scope, revision, at, remembered_by) for scope in scopes}

    async def _of_scope(self, scope: str, revision: int, at: datetime, remembered_by: int | None) -> ScopeFacts:
        (state,) = await self.pool.fetch(SQL["scope_state"], scope, revision, at)
        if (scope_facts := self._scopes.get((scope, remembered_by, *state))) is None:
            scope_facts = ScopeFacts()
            then = () if remembered_by is None else await self.pool.fetch(STANDING["as_of"], scope, remembered_by)
            later = {place_of(row) for row in then if row["change"] is None}
            for row in await self.pool.fetch(STANDING["as_of"], scope, revision):
                memory = memory_as_of(row)
                if memory and not self.replaces(memory) and not (is_remembered(memory) and place_of(row) in later):
                    scope_facts.set(place_of(row), memory)
            for position, (home, memory) in enumerate(self._standing):
                if home == scope:
                    scope_facts.set(Place(thread_of(memory), -1 - position), memory)
            scope_facts.expire(at)
            self._scopes[scope, remembered_by, *state] = scope_facts
        return scope_facts


class PastMemories:
    """One task's `Memories`. It shares the live index and caches, and pins every read to its revision and time."""

    def __init__(
        self, live: MemoryReader, archive: Archive, revision: int, at: datetime, remembered_by: int | None
    ) -> None:
        self._reader = live.pinned_to(lambda task, head: self._snapshot(task, head, revision))
        self._rules = live.pinned_to(lambda task, head: self._snapshot(task, head, self._rules_revision))
        self._archive = archive
        self._revision = self._rules_revision = revision
        self._at = at
        self._remembered_by = remembered_by

    def advance_rules_to(self, revision: int) -> None:
        """For a step whose rules read a later revision than the task's context is from."""
        self._rules_revision = max(self._rules_revision, revision)

    async def _snapshot(self, task: Task, head: Head, revision: int) -> Snapshot:
        revision = known_revision(revision, head.revision)
        facts = await self._archive.facts_for(task, head, revision, self._at, self._remembered_by)
        return Snapshot(head, facts, revision, self._at)

    async def select(self, task: Task, *, team: Team, **options: Any) -> Selection:
        """Extra memories in the task's scope always enter, ahead of the stored ones."""
        stored = await self._reader.select(task, team=team, **options)
        if not self._archive.extra:
            return stored
        clearance, scopes = options.get("clearance") or team.config.memory.highest_sensitivity, scopes_open_to(task)
        extra = [
            as_read_with(clearance, memory)
            for memory in self._archive.extra
            if scope_of(memory) in scopes
            and clearance_needed(memory) <= clearance
            and not has_expired(memory, self._at)
        ]
        context, memories = Context(revision=self._revision, excluded=stored.context.excluded), [*extra]
        for memory in extra:
            context.included.add(id=memory.id, score=1, reason=REASON_RELEVANT)
        for candidate, memory in zip(stored.context.included, stored.memories, strict=True):
            if not self._archive.replaces(memory):
                context.included.append(candidate)
                memories.append(memory)
            elif memory not in extra:
                context.excluded.add(id=memory.id, score=candidate.score, reason=REASON_SUPERSEDED)
        return Selection(context, memories)

    async def decide(self, task: Task, **options: Any) -> Decision:
        return await self._rules.decide(task, **options)

    async def precedents(self, task: Task, *, team: Team, limit: int = 3) -> list[Memory]:
        episodes = await self._reader.precedents(task, team=team, limit=limit)
        return [episode for episode in episodes if episode.standing.revision <= self._revision]

    async def triples(self, task: Task, team: Team) -> dict[str, Sequence[Fact]]:
        """What the rules read, by memory."""
        standing_facts = (await self._rules.snapshot(task)).standing_facts
        return {
            id_: facts
            for scope_facts in standing_facts.values()
            for id_, facts in scope_facts.for_team(team).facts.items()
        }
