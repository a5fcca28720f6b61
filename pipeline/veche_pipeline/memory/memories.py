"""Governed memory, as the roles and the command line use it."""

from __future__ import annotations

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from veche_pipeline import metrics
from veche_pipeline.batching import Batcher
from veche_pipeline.clock import Clock, system_clock
from veche_pipeline.database.pool import OUTAGES, Pool
from veche_pipeline.memory.clashes import Clashes
from veche_pipeline.memory.deciding import Decision, decide, triples_in
from veche_pipeline.memory.heads import Head, read_heads
from veche_pipeline.memory.index.view import IndexView
from veche_pipeline.memory.log import Log
from veche_pipeline.memory.selection.blocks import HotMemories
from veche_pipeline.memory.selection.candidates import Permission
from veche_pipeline.memory.selection.context import Selection
from veche_pipeline.memory.selection.selector import Request, Selector
from veche_pipeline.memory.settings import MemorySettings
from veche_pipeline.memory.standing import Shelf, StandingView, shelves_as_of
from veche_pipeline.memory.writer import Writer
from veche_schemas.v1.memory_pb2 import Memory, Receipt
from veche_schemas.v1.rules_pb2 import Fact
from veche_schemas.v1.task_pb2 import Task

if TYPE_CHECKING:
    from veche_pipeline.models.small import SmallModels
    from veche_pipeline.teams.team import Team

__all__ = ["Decision", "Memories", "MemorySettings", "Selection", "open_memories"]


class Memories:
    def __init__(self, pool: Pool, models: SmallModels, settings: MemorySettings, *, data: Path, clock: Clock) -> None:
        self._pool = pool
        self._clock = clock
        self._head: Batcher[Task, Head] = Batcher(partial(read_heads, pool), shared=OUTAGES)
        self._standing = StandingView()
        self._index = IndexView(pool, settings, data=data, dimensions=models.embedder.dimensions)
        self._selector = Selector(self._index, HotMemories(pool, settings.memory_cache), models)
        self._writer = Writer(Log(pool, clock), models.embedder, Clashes())

    async def add(self, records: Sequence[Memory], *, team: Team, sent_at: datetime) -> list[Receipt]:
        """One receipt for each record, in order, all durable on return. Repeating a record is safe."""
        return await self._writer.add(records, team=team, sent_at=sent_at)

    async def select(
        self,
        task: Task,
        *,
        team: Team,
        limit: int | None = None,
        revision: int | None = None,
        at: datetime | None = None,
        clearance: int | None = None,
        kinds: Collection[int] | None = None,
    ) -> Selection:
        policy, now = team.config.memory, at or self._clock()
        with metrics.SELECTION_SECONDS.time():
            head, shelves = await self._read(task, revision, at)
            permission = Permission(min(clearance or 4, policy.highest_sensitivity), kinds, now.timestamp())
            limit = policy.limit if limit is None else limit
            return await self._selector.select(Request(task, head, shelves, permission, policy, limit, revision))

    async def decide(
        self,
        task: Task,
        *,
        team: Team,
        facts: Sequence[Fact] = (),
        extracted: Sequence[Fact] = (),
        asks: Sequence[str] | None = None,
        revision: int | None = None,
        at: datetime | None = None,
    ) -> Decision:
        head, shelves = await self._read(task, revision, at)
        return decide(
            triples_in(shelves, head.tenant_scope, team),
            [*task.facts, *facts],
            task.ask if asks is None else asks,
            extracted=extracted,
            revision=head.revision if revision is None else revision,
        )

    async def close(self) -> None:
        await self._index.close()

    async def _read(self, task: Task, revision: int | None, at: datetime | None) -> tuple[Head, dict[str, Shelf]]:
        head = await self._head(task)
        if revision is None and at is None:
            return head, await self._standing.shelves(self._pool, head, self._clock())
        return head, await shelves_as_of(
            self._pool, head, head.revision if revision is None else revision, at or self._clock()
        )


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
