"""Governed memory, as the roles and the command line use it."""

from __future__ import annotations

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from veche_pipeline.core import metrics
from veche_pipeline.core.clock import Clock, system_clock
from veche_pipeline.database.pool import Pool
from veche_pipeline.memory.commands import Commands
from veche_pipeline.memory.erasure.kafka_retention import KafkaRetention
from veche_pipeline.memory.erasure.purging import Purger
from veche_pipeline.memory.reindex import Reindex
from veche_pipeline.memory.review.auditor import Auditor
from veche_pipeline.memory.rules.deciding import Decision, decide, triples_in
from veche_pipeline.memory.rules.standing import ScopeFacts, facts_as_of
from veche_pipeline.memory.selection.candidates import Permission
from veche_pipeline.memory.selection.context import Selection
from veche_pipeline.memory.selection.selector import SelectionRequest
from veche_pipeline.memory.settings import MemorySettings
from veche_pipeline.memory.store.answers import Answers
from veche_pipeline.memory.store.heads import Head
from veche_pipeline.memory.store.history import History, known_revision
from veche_pipeline.memory.store.log import Log
from veche_pipeline.memory.store.outbox import Outbox
from veche_pipeline.memory.transfer import Transfer
from veche_pipeline.memory.upkeep import keep_up, waiting_for_review
from veche_pipeline.memory.views import Views
from veche_pipeline.memory.write.writer import Progress, Writer
from veche_schemas.v1.memory_command_pb2 import MemoryCommand, MemoryEvent
from veche_schemas.v1.memory_pb2 import KIND_EPISODE, KIND_FACT, KIND_PREFERENCE, Memory, Receipt
from veche_schemas.v1.rules_pb2 import Fact
from veche_schemas.v1.task_pb2 import Task

if TYPE_CHECKING:
    from veche_pipeline.models.small.models import SmallModels
    from veche_pipeline.teams.team import Team

__all__ = ["Decision", "Memories", "MemorySettings", "Selection", "Snapshot", "open_memories"]

_AUDIT_EVERY, _AUDITS_AT_ONCE = timedelta(seconds=10), 32
_UPKEEP_EVERY = timedelta(hours=1)
_EVIDENCE = 8


class Snapshot(NamedTuple):
    """What one read sees."""

    head: Head
    # By scope, the constraints and triples in force.
    by_scope: dict[str, ScopeFacts]
    revision: int
    at: datetime


class Memories:
    """A read sees every write that had its receipt before the read began, in whichever process."""

    def __init__(self, log: Log, models: SmallModels, views: Views) -> None:
        self.log = log
        self.models = models
        self.views = views
        self.history = History(log.pool)
        self.answers = Answers(log)
        self.outbox = Outbox(log.pool)
        self.auditor = Auditor(log, views.clashes, models.nli, self._related)
        self.transfer = Transfer(log, models.embedder)
        self.reindex = Reindex(log.pool, models.embedder, views.index)
        self._writer = Writer(log, models.embedder, views.clashes)
        self._purger = Purger(log.pool, log.clock, views)
        self._commands = Commands(log, self._writer, views.clashes, self._purger)
        self._audit_at = self._upkeep_at = log.clock()

    async def add(
        self, records: Sequence[Memory], *, team: Team, sent_at: datetime, progress: Progress = None
    ) -> list[Receipt]:
        """One receipt for each record, in order, all durable on return. Repeating a record is safe.

        An invalid record is refused with an error, and the others go on. Concurrent calls are committed together.
        """
        return await self._writer.add(records, team=team, sent_at=sent_at, progress=progress)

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
    ) -> Selection:
        """The working memory for the task's question. Raises Failure if the constraints in scope do not fit.

        `clearance` and `kinds` narrow what the team may read. `revision` and `at` read the past.
        """
        with metrics.SELECTION_SECONDS.time():
            seen = await self.snapshot(task, revision, at)
            permission = Permission(_clearance(team, clearance), kinds, seen.at.timestamp())
            policy = team.config.memory
            limit = policy.limit if limit is None else limit
            request = SelectionRequest(task, seen.head, seen.by_scope, permission, policy, limit, seen.revision)
            return await self.views.selector.select(request)

    async def decide(
        self,
        task: Task,
        *,
        team: Team,
        facts: Sequence[Fact] = (),
        extracted: Sequence[Fact] = (),
        asks: Sequence[str] | None = None,
        probes: Sequence[str] = (),
        about: str = "",
        clearance: int | None = None,
        revision: int | None = None,
        at: datetime | None = None,
    ) -> Decision:
        """Runs the rules over the task's facts, `facts` and every triple in its scope. Raises Failure as they do."""
        seen = await self.snapshot(task, revision, at)
        return decide(
            triples_in(seen.by_scope, seen.head.tenant_scope, team, _clearance(team, clearance)),
            [*task.facts, *facts],
            task.ask if asks is None else asks,
            extracted=extracted,
            probes=probes,
            about=about,
            revision=seen.revision,
        )

    async def precedents(self, task: Task, *, team: Team, limit: int = 3) -> list[Memory]:
        """The latest episodes of like tasks, for planning. They are never evidence."""
        episodes = await self.history.precedents(task, self.log.clock(), limit)
        return [episode for episode in episodes if episode.sensitivity <= team.config.memory.highest_sensitivity]

    async def execute(
        self, command: MemoryCommand, *, team: Team, sent_at: datetime, kafka_retention: KafkaRetention | None = None
    ) -> MemoryEvent:
        """Takes effect once. The answer, failure included, is durable and in the outbox on return.

        Raises Invalid only for a command without a usable id or tenant, which nothing could answer.
        """
        return await self._commands.execute(command, team=team, sent_at=sent_at, kafka_retention=kafka_retention)

    async def maintain(self, team: Team, *, audit: bool = True) -> None:
        """For every worker to call every few seconds. It paces the auditor and the upkeep itself."""
        now = self.log.clock()
        await self._purger.catch_up()
        if now >= self._upkeep_at:
            self._upkeep_at = now + _UPKEEP_EVERY
            await keep_up(self.log, team.config.memory)
        if now >= self._audit_at:
            self._audit_at = now + _AUDIT_EVERY
            metrics.REVIEW_QUEUE.set(await waiting_for_review(self.log.pool))
            if audit:
                await self.auditor.run(team, limit=_AUDITS_AT_ONCE)

    async def snapshot(self, task: Task, revision: int | None, at: datetime | None) -> Snapshot:
        """By default the latest revision, now. Selection and the rules read through here, so a subclass can pin it."""
        head, now = await self.views.head(task), self.log.clock()
        is_past = revision is not None
        revision = head.revision if revision is None else known_revision(revision, head.revision)
        if at is None:
            by_scope = await self.views.standing.by_scope(self.log.pool, head, now)
            if not is_past or all(scope_facts.revision <= revision for scope_facts in by_scope.values()):
                return Snapshot(head, by_scope, revision, now)
        at = at or now
        return Snapshot(head, await facts_as_of(self.log.pool, head, revision, at), revision, at)

    async def _related(self, memory: Memory, team: Team) -> Sequence[Memory]:
        task = Task(tenant=memory.tenant, user=memory.user, project=memory.project, session=memory.session)
        task.question = memory.text
        permission = Permission(
            memory.sensitivity, (KIND_FACT, KIND_EPISODE, KIND_PREFERENCE), self.log.clock().timestamp()
        )
        request = SelectionRequest(
            task, await self.views.head(task), {}, permission, team.config.memory, _EVIDENCE, None
        )
        return (await self.views.selector.select(request)).memories


def _clearance(team: Team, narrowed: int | None) -> int:
    ceiling = team.config.memory.highest_sensitivity
    return min(narrowed or ceiling, ceiling)


@asynccontextmanager
async def open_memories(
    pool: Pool, models: SmallModels, settings: MemorySettings, *, data: Path, clock: Clock = system_clock
) -> AsyncIterator[Memories]:
    """Cheap: the index and the views fill as they are used."""
    views = Views(pool, models, settings, data=data)
    try:
        yield Memories(Log(pool, clock), models, views)
    finally:
        await views.index.close()
