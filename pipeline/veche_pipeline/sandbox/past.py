"""Memory as it stood at one revision and time, perhaps with memories that were never stored."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from cachetools import LRUCache

from veche_pipeline.database.pool import Pool
from veche_pipeline.memory.heads import Head
from veche_pipeline.memory.history import known_revision
from veche_pipeline.memory.memories import Decision, Memories, Selection, Snapshot
from veche_pipeline.memory.rows import Place, memory_then, place_of
from veche_pipeline.memory.scopes import plain, scope_of, scopes_open_to, thread_of
from veche_pipeline.memory.standing import SQL as STANDING
from veche_pipeline.memory.standing import Shelf
from veche_pipeline.memory.write_policy import expiry
from veche_pipeline.sandbox.sql import SQL
from veche_pipeline.teams.team import Team
from veche_schemas.v1.memory_pb2 import KIND_CONSTRAINT, REASON_RELEVANT, REASON_SUPERSEDED, Context, Memory
from veche_schemas.v1.rules_pb2 import Conclusion, Fact
from veche_schemas.v1.task_pb2 import Task

_KEPT_SHELVES = 64


class Archive:
    """Rebuilds past constraints and triples. Tasks that saw the same ones share them, and their closure."""

    def __init__(self, pool: Pool, extra: Sequence[Memory] = ()) -> None:
        self.extra = extra
        self.pool = pool
        self._slots = {(scope_of(memory), plain(memory.key)) for memory in extra if memory.key}
        self._names = {(memory.tenant, memory.id) for memory in extra}
        self._standing = [(scope_of(each), each) for each in extra if each.facts or each.kind == KIND_CONSTRAINT]
        self._shelves: LRUCache[tuple[object, ...], Shelf] = LRUCache(_KEPT_SHELVES)

    def replaces(self, stored: Memory) -> bool:
        """An extra memory takes the place of the one with its id, and of the one with its scope and key."""
        return (stored.tenant, stored.id) in self._names or (scope_of(stored), plain(stored.key)) in self._slots

    async def shelves(self, task: Task, head: Head, revision: int, at: datetime) -> dict[str, Shelf]:
        stocked = {*head.standing, *(scope for scope, _ in self._standing)}
        return {scope: await self._shelf(scope, revision, at) for scope in scopes_open_to(task) if scope in stocked}

    async def _shelf(self, scope: str, revision: int, at: datetime) -> Shelf:
        (state,) = await self.pool.fetch(SQL["shelf_state"], scope, revision, at)
        if (shelf := self._shelves.get((scope, *state))) is None:
            shelf = Shelf()
            for row in await self.pool.fetch(STANDING["as_of"], scope, revision):
                if (memory := memory_then(row)) and not self.replaces(memory):
                    shelf.set(place_of(row), memory)
            for position, (home, memory) in enumerate(self._standing):
                if home == scope:
                    shelf.set(Place(thread_of(memory), -1 - position), memory)
            shelf.expire(at)
            self._shelves[scope, *state] = shelf
        return shelf


class PastMemories(Memories):
    """One task's view. It shares the live memory's index and caches, and pins every read to its revision and time."""

    def __init__(self, live: Memories, archive: Archive, revision: int, at: datetime) -> None:
        super().__init__(live.log, live.models, live.views)
        self._archive = archive
        self._revision = revision
        self._at = at
        # The last that the rules said to each ask, among them those behind the typed output.
        self.conclusions: dict[str, Conclusion] = {}

    async def snapshot(self, task: Task, revision: int | None, at: datetime | None) -> Snapshot:
        """Its own revision and time, whichever the reader asks for."""
        head = await self.views.head(task)
        revision = known_revision(self._revision, head.revision)
        return Snapshot(head, await self._archive.shelves(task, head, revision, self._at), revision, self._at)

    async def select(self, task: Task, *, team: Team, **options: Any) -> Selection:
        """Extra memories in the task's scope always enter, ahead of the stored ones."""
        stored = await super().select(task, team=team, **options)
        if not self._archive.extra:
            return stored
        clearance, scopes = options.get("clearance") or team.config.memory.highest_sensitivity, scopes_open_to(task)
        extra = [
            memory
            for memory in self._archive.extra
            if scope_of(memory) in scopes and memory.sensitivity <= clearance and expiry(memory) > self._at.timestamp()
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
        decision = await super().decide(task, **options)
        self.conclusions |= {conclusion.ask: conclusion for conclusion in decision.verdict.conclusions}
        return decision

    async def precedents(self, task: Task, *, team: Team, limit: int = 3) -> list[Memory]:
        episodes = await super().precedents(task, team=team, limit=limit)
        return [episode for episode in episodes if episode.standing.revision <= self._revision]

    async def triples(self, task: Task, team: Team) -> dict[str, Sequence[Fact]]:
        """What the rules read, by memory."""
        shelves = (await self.snapshot(task, None, None)).shelves
        return {id_: facts for shelf in shelves.values() for id_, facts in shelf.reading(team).facts.items()}
