"""What one process holds of memory. Each part follows the log, and can be thrown away and built again."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol
from weakref import WeakSet

from veche_pipeline.core.batching import Batcher
from veche_pipeline.core.outages import OUTAGES
from veche_pipeline.database.pool import Pool
from veche_pipeline.memory.index.view import IndexView
from veche_pipeline.memory.rules.clashes import Clashes
from veche_pipeline.memory.rules.standing import StandingView
from veche_pipeline.memory.rules.teams_in_force import TeamsInForce
from veche_pipeline.memory.selection.blocks import HotMemories
from veche_pipeline.memory.selection.selector import Selector
from veche_pipeline.memory.settings import MemorySettings
from veche_pipeline.memory.store.heads import Head, read_heads
from veche_schemas.v1.task_pb2 import Task

if TYPE_CHECKING:
    from veche_pipeline.models.small.models import SmallModels


class HoldsScopes(Protocol):
    def forget(self, scopes: Sequence[str]) -> None: ...


class Views:
    def __init__(
        self, pool: Pool, models: SmallModels, settings: MemorySettings, *, data: Path, teams: TeamsInForce
    ) -> None:
        self.head: Batcher[Task, Head] = Batcher(partial(read_heads, pool), shared=OUTAGES)
        self.index = IndexView(pool, settings, data=data, dimensions=models.embedder.dimensions)
        self.selector = Selector(self.index, HotMemories(pool, settings.memory_cache), models)
        self.standing = StandingView()
        self.clashes = Clashes(teams)
        self.others: WeakSet[HoldsScopes] = WeakSet()

    def forget(self, tenants: Collection[str], scopes: Collection[str], with_triples: Sequence[str]) -> None:
        """Drops the copies of text that these scopes held. The index, which holds none, is purged apart."""
        self.selector.forget(scopes)
        self.standing.forget(with_triples)
        for other in self.others:
            other.forget(with_triples)
        for tenant in tenants:
            self.clashes.forget(tenant)
