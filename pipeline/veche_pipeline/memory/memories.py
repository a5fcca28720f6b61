"""Governed memory, as the roles and the command line use it."""

from __future__ import annotations

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from veche_pipeline import metrics
from veche_pipeline.batching import Batcher
from veche_pipeline.clock import Clock, system_clock
from veche_pipeline.database.pool import OUTAGES, Pool
from veche_pipeline.memory.answers import Answers
from veche_pipeline.memory.auditor import Auditor
from veche_pipeline.memory.clashes import Clashes
from veche_pipeline.memory.commands import Commands
from veche_pipeline.memory.deciding import Decision, decide, triples_in
from veche_pipeline.memory.erasure import Purger
from veche_pipeline.memory.heads import Head, read_heads
from veche_pipeline.memory.history import History, known_revision
from veche_pipeline.memory.index.view import IndexView
from veche_pipeline.memory.log import Log
from veche_pipeline.memory.outbox import Outbox
from veche_pipeline.memory.reindex import Reindex
from veche_pipeline.memory.selection.blocks import HotMemories
from veche_pipeline.memory.selection.candidates import Permission
from veche_pipeline.memory.selection.context import Selection
from veche_pipeline.memory.selection.selector import Request, Selector
from veche_pipeline.memory.settings import MemorySettings
from veche_pipeline.memory.standing import Shelf, StandingView, shelves_as_of
from veche_pipeline.memory.transfer import Transfer
from veche_pipeline.memory.upkeep import keep_up, waiting_for_review
from veche_pipeline.memory.writer import Progress, Writer
from veche_schemas.v1.memory_command_pb2 import MemoryCommand, MemoryEvent
from veche_schemas.v1.memory_pb2 import KIND_EPISODE, KIND_FACT, KIND_PREFERENCE, Memory, Receipt
from veche_schemas.v1.rules_pb2 import Fact
from veche_schemas.v1.task_pb2 import Task

if TYPE_CHECKING:
    from veche_pipeline.models.small import SmallModels
    from veche_pipeline.teams.team import Team

__all__ = ["Decision", "Memories", "MemorySettings", "Selection", "open_memories"]

_AUDIT_EVERY, _AUDITS_AT_ONCE = timedelta(seconds=10), 32
_UPKEEP_EVERY = timedelta(hours=1)
_EVIDENCE = 8


class Memories:
    """A read sees every write that had its receipt before the read began, in whichever process."""

    def __init__(self, pool: Pool, models: SmallModels, settings: MemorySettings, *, data: Path, clock: Clock) -> None:
        self.log = log = Log(pool, clock)
        clashes = Clashes()
        self._head: Batcher[Task, Head] = Batcher(partial(read_heads, pool), shared=OUTAGES)
        self._standing = StandingView()
        self._index = IndexView(pool, settings, data=data, dimensions=models.embedder.dimensions)
        self.selector = Selector(self._index, HotMemories(pool, settings.memory_cache), models)
        self._writer = Writer(log, models.embedder, clashes)
        self._purger = Purger(pool, clock, self._index, self.selector, self._standing, clashes)
        self._commands = Commands(log, self._writer, clashes, self._purger)
        self._audit_at = self._upkeep_at = clock()
        self.history = History(pool)
        self.answers = Answers(log)
        self.outbox = Outbox(pool)
        self.auditor = Auditor(log, clashes, models.nli, self._related)
        self.transfer = Transfer(log, models.embedder)
        self.reindex = Reindex(pool, models.embedder, self._index)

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
            head, shelves = await self._read(task, revision, at)
            permission = Permission(_clearance(team, clearance), kinds, (at or self.log.clock()).timestamp())
            policy = team.config.memory
            limit = policy.limit if limit is None else limit
            return await self.selector.select(Request(task, head, shelves, permission, policy, limit, revision))

    async def decide(
        self,
        task: Task,
        *,
        team: Team,
        facts: Sequence[Fact] = (),
        extracted: Sequence[Fact] = (),
        asks: Sequence[str] | None = None,
        clearance: int | None = None,
        revision: int | None = None,
        at: datetime | None = None,
    ) -> Decision:
        """Runs the rules over the task's facts, `facts` and every triple in its scope. Raises Failure as they do."""
        head, shelves = await self._read(task, revision, at)
        return decide(
            triples_in(shelves, head.tenant_scope, team, _clearance(team, clearance)),
            [*task.facts, *facts],
            task.ask if asks is None else asks,
            extracted=extracted,
            revision=head.revision if revision is None else revision,
        )

    async def precedents(self, task: Task, *, team: Team, limit: int = 3) -> list[Memory]:
        """The latest episodes of like tasks, for planning. They are never evidence."""
        episodes = await self.history.precedents(task, self.log.clock(), limit)
        return [episode for episode in episodes if episode.sensitivity <= team.config.memory.highest_sensitivity]

    async def execute(
        self, command: MemoryCommand, *, team: Team, sent_at: datetime, kafka_retention: timedelta | None = None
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

    async def close(self) -> None:
        await self._index.close()

    async def _read(self, task: Task, revision: int | None, at: datetime | None) -> tuple[Head, dict[str, Shelf]]:
        head = await self._head(task)
        now = self.log.clock()
        if at is None:
            shelves = await self._standing.shelves(self.log.pool, head, now)
            if revision is None or all(shelf.revision <= revision <= head.revision for shelf in shelves.values()):
                return head, shelves
        revision = head.revision if revision is None else known_revision(revision, head.revision)
        return head, await shelves_as_of(self.log.pool, head, revision, at or now)

    async def _related(self, memory: Memory, team: Team) -> Sequence[Memory]:
        task = Task(tenant=memory.tenant, user=memory.user, project=memory.project, session=memory.session)
        task.question = memory.text
        permission = Permission(
            memory.sensitivity, (KIND_FACT, KIND_EPISODE, KIND_PREFERENCE), self.log.clock().timestamp()
        )
        request = Request(task, await self._head(task), {}, permission, team.config.memory, _EVIDENCE, None)
        return (await self.selector.select(request)).memories


def _clearance(team: Team, narrowed: int | None) -> int:
    ceiling = team.config.memory.highest_sensitivity
    return min(narrowed or ceiling, ceiling)


@asynccontextmanager
async def open_memories(
    pool: Pool, models: SmallModels, settings: MemorySettings, *, data: Path, clock: Clock = system_clock
) -> AsyncIterator[Memories]:
    """Cheap: the index and the views fill as they are used."""
    memories = Memories(pool, models, settings, data=data, clock=clock)
    try:
        yield memories
    finally:
        await memories.close()
