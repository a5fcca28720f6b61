"""Memory as it stood at one revision and time, perhaps with memories that were never stored."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime
from typing import Any

from veche_pipeline.memory.memories import Decision, Selection
from veche_pipeline.memory.reader import MemoryReader, Snapshot
from veche_pipeline.memory.rules.admitted import rule_facts
from veche_pipeline.memory.store.heads import Head
from veche_pipeline.memory.store.history import known_revision
from veche_pipeline.memory.store.masking import as_read_with, clearance_needed
from veche_pipeline.memory.store.records import has_expired
from veche_pipeline.memory.store.scopes import scope_of, scopes_open_to
from veche_pipeline.sandbox.archive import Archive, Moment
from veche_pipeline.teams.team import Team
from veche_schemas.errors import Failure
from veche_schemas.v1.memory_pb2 import REASON_RELEVANT, REASON_SUPERSEDED, Context, Memory
from veche_schemas.v1.rules_pb2 import Fact
from veche_schemas.v1.task_pb2 import Task


class PastMemories:
    """One task's `Memories`. It shares the live index and caches, and pins every read to its revision and time."""

    def __init__(
        self, live: MemoryReader, archive: Archive, revision: int, at: datetime, remembered_by: int | None
    ) -> None:
        self.read: set[str] = set()  # The memories that it has given out, or that the rules have used.
        self._live = live
        self._archive = archive
        self._revision = self._rules_revision = revision
        self._at = at
        self._remembered_by = remembered_by

    def advance_rules_to(self, revision: int) -> None:
        """For a step whose rules read a later revision than the task's context is from."""
        self._rules_revision = max(self._rules_revision, revision)

    @asynccontextmanager
    async def _reader(self, revision: int) -> AsyncIterator[MemoryReader]:
        """For one read. The standing facts that it takes stay still until the block ends."""

        async def snapshot(task: Task, head: Head) -> Snapshot:
            known = known_revision(revision, head.revision)
            moment = Moment(known, self._at, known if self._remembered_by is None else self._remembered_by)
            return Snapshot(
                head, await held.enter_async_context(self._archive.facts_for(task, head, moment)), known, self._at
            )

        async with AsyncExitStack() as held:
            try:
                yield self._live.pinned_to(snapshot)
            except Failure as failure:
                self.read.update(failure.memory_ids)
                raise

    async def select(self, task: Task, *, team: Team, **options: Any) -> Selection:
        """Extra memories in the task's scope always enter, ahead of the stored ones."""
        async with self._reader(self._revision) as reader:
            stored = await reader.select(task, team=team, **options)
        self.read.update(memory.id for memory in stored.memories)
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
        async with self._reader(self._rules_revision) as reader:
            decision = await reader.decide(task, **options)
        self.read.update(decision.memory_ids)
        return decision

    async def precedents(self, task: Task, *, team: Team, limit: int = 3) -> list[Memory]:
        episodes = await self._live.precedents(task, team=team, limit=limit)
        self.read.update(episode.id for episode in episodes)
        return [episode for episode in episodes if episode.standing.revision <= self._revision]

    async def triples(self, task: Task, team: Team) -> dict[str, Sequence[Fact]]:
        """What the rules read, by memory."""
        async with self._reader(self._rules_revision) as reader:
            scopes = (await reader.snapshot(task)).standing_facts.values()
            memories = (memory for scope_facts in scopes for memory in scope_facts.memories)
            return {each.id: facts for each in memories if (facts := rule_facts(each, team))}
