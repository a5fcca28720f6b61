"""Reads memory for a task: selects its context, and runs the rules over its standing facts."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from veche_pipeline.core import metrics
from veche_pipeline.core.clock import Clock
from veche_pipeline.database.pool import Pool
from veche_pipeline.memory.rules.deciding import Decision, decide, triples_in
from veche_pipeline.memory.rules.standing import ScopeFacts, facts_as_of
from veche_pipeline.memory.selection.candidates import Permission
from veche_pipeline.memory.selection.context import Selection
from veche_pipeline.memory.selection.selector import SelectionRequest
from veche_pipeline.memory.store.heads import Head
from veche_pipeline.memory.store.history import History, known_revision
from veche_pipeline.memory.store.records import writing_team
from veche_pipeline.memory.store.scopes import scopes_open_to
from veche_pipeline.memory.views import Views
from veche_schemas.v1.memory_pb2 import KIND_EPISODE, KIND_FACT, KIND_PREFERENCE, Memory
from veche_schemas.v1.rules_pb2 import Fact
from veche_schemas.v1.task_pb2 import Task

if TYPE_CHECKING:
    from veche_pipeline.teams.team import Team

_MOST_RELATED = 8


class Snapshot(NamedTuple):
    """What one read sees."""

    head: Head
    # By scope, the constraints and triples in force.
    standing_facts: dict[str, ScopeFacts]
    revision: int
    at: datetime


TakeSnapshot = Callable[[Task, Head], Awaitable[Snapshot]]


class MemoryReader:
    """The live `Memories`. A read sees every write that had its receipt before it began, in whichever process."""

    def __init__(
        self,
        pool: Pool,
        clock: Clock,
        views: Views,
        pinned: TakeSnapshot | None = None,
        read_head: Callable[[Task], Awaitable[Head]] | None = None,
    ) -> None:
        self._read_head = read_head or views.head
        self._pool = pool
        self._clock = clock
        self._views = views
        self._history = History(pool)
        self._pinned = pinned

    def pinned_to(self, take_snapshot: TakeSnapshot) -> MemoryReader:
        """A reader with the same index and caches that sees these snapshots, whichever revision it is asked for."""
        return MemoryReader(self._pool, self._clock, self._views, take_snapshot)

    async def select(
        self,
        task: Task,
        *,
        team: Team,
        limit: int | None = None,
        clearance: int | None = None,
        kinds: Collection[int] | None = None,
        revision: int | None = None,
        at: datetime | None = None,
        sent_at: datetime | None = None,
    ) -> Selection:
        with metrics.SELECTION_SECONDS.time():
            seen = await self.snapshot(task, revision, at, to_select=True)
            permission = Permission(_clearance(team, clearance), kinds, seen.at.timestamp())
            policy = team.config.memory
            limit = policy.limit if limit is None else limit
            request = SelectionRequest(
                task, seen.head, seen.standing_facts, permission, policy, limit, seen.revision, sent_at
            )
            return await self._views.selector.select(request)

    async def decide(
        self,
        task: Task,
        *,
        team: Team,
        facts: Sequence[Fact] = (),
        extracted: Sequence[Fact] = (),
        asks: Sequence[str] | None = None,
        probes: Sequence[str] = (),
        remember: Sequence[str] = (),
        about: str = "",
        clearance: int | None = None,
        revision: int | None = None,
        at: datetime | None = None,
    ) -> Decision:
        seen = await self._exact_snapshot(task, revision, at)
        return await decide(
            triples_in(seen.standing_facts, scopes_open_to(task), team, _clearance(team, clearance)),
            [*task.facts, *facts],
            task.ask if asks is None else asks,
            extracted=extracted,
            probes=probes,
            remember=remember,
            about=about,
            revision=seen.revision,
        )

    async def precedents(self, task: Task, *, team: Team, limit: int = 3) -> list[Memory]:
        episodes = await self._history.precedents(task, self._clock(), limit)
        own = (episode for episode in episodes if writing_team(episode) == team.served_as)
        return [episode for episode in own if episode.sensitivity <= team.config.memory.highest_sensitivity]

    async def related(self, memory: Memory, team: Team) -> Sequence[Memory]:
        """The active memories that bear on this one, and that its readers may read."""
        task = Task(tenant=memory.tenant, user=memory.user, project=memory.project, session=memory.session)
        task.question = memory.text
        kinds = KIND_FACT, KIND_EPISODE, KIND_PREFERENCE
        permission, head = (
            Permission(memory.sensitivity, kinds, self._clock().timestamp()),
            await self._views.head(task),
        )
        request = SelectionRequest(task, head, {}, permission, team.config.memory, _MOST_RELATED, None)
        return (await self._views.selector.select(request)).memories

    async def snapshot(
        self, task: Task, revision: int | None = None, at: datetime | None = None, *, to_select: bool = False
    ) -> Snapshot:
        """By default the latest revision, now."""
        head, now = await self._read_head(task), self._clock()
        if self._pinned:
            return await self._pinned(task, head)
        is_past = revision is not None
        revision = head.revision if revision is None else known_revision(revision, head.revision)
        if at is None:
            current = await self._views.standing.facts_for(self._pool, head, now)
            changes = (each.selection_revision if to_select else each.revision for each in current.values())
            if not is_past or all(changed <= revision for changed in changes):
                return Snapshot(head, current, revision, now)
        at = at or now
        return Snapshot(head, await facts_as_of(self._pool, head, revision, at), revision, at)

    async def _exact_snapshot(self, task: Task, revision: int | None, at: datetime | None) -> Snapshot:
        """One whose facts are those of its revision and no later, although the view moves on while it is read."""
        tried = None
        while True:
            seen = await self.snapshot(task, revision, at)
            reached = max((scope_facts.revision for scope_facts in seen.standing_facts.values()), default=0)
            # A view that stays ahead of the log has outlived a failover, and reading again would not help.
            if reached <= seen.revision or seen.revision == tried:
                return seen
            if len(seen.standing_facts) == 1:
                return seen._replace(revision=reached)
            tried = seen.revision


def _clearance(team: Team, narrowed: int | None) -> int:
    ceiling = team.config.memory.highest_sensitivity
    return min(narrowed or ceiling, ceiling)
