"""Builds the parts of memory for one process. Each caller is then handed only the part that it needs."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from veche_pipeline.core.clock import Clock, system_clock
from veche_pipeline.database.pool import Pool
from veche_pipeline.memory.changes.stream import ChangeWriter
from veche_pipeline.memory.commands import Commands
from veche_pipeline.memory.erasure.purging import Purger
from veche_pipeline.memory.maintenance import Maintenance
from veche_pipeline.memory.reader import MemoryReader
from veche_pipeline.memory.reindex import Reindex
from veche_pipeline.memory.review.auditor import Auditor
from veche_pipeline.memory.review.model_keys import SameKey
from veche_pipeline.memory.rules.teams_in_force import TeamsInForce
from veche_pipeline.memory.settings import MemorySettings
from veche_pipeline.memory.store.answers import CommandAnswers
from veche_pipeline.memory.store.history import History
from veche_pipeline.memory.store.log import Log
from veche_pipeline.memory.store.outbox import Outbox
from veche_pipeline.memory.transfer import Transfer
from veche_pipeline.memory.views import Views
from veche_pipeline.memory.write.writer import Writer

if TYPE_CHECKING:
    from veche_pipeline.ledger.team_versions import TeamVersions
    from veche_pipeline.models.small.models import SmallModels


@dataclass(frozen=True)
class MemoryParts:
    reader: MemoryReader
    writer: Writer
    changes: ChangeWriter
    commands: Commands
    history: History
    log: Log
    answers: CommandAnswers
    outbox: Outbox
    auditor: Auditor
    maintenance: Maintenance
    purger: Purger
    transfer: Transfer
    reindex: Reindex
    views: Views


@asynccontextmanager
async def open_memory(
    pool: Pool,
    models: SmallModels,
    settings: MemorySettings,
    *,
    data: Path,
    clock: Clock = system_clock,
    same_key: SameKey | None = None,
    versions: TeamVersions | None = None,
) -> AsyncIterator[MemoryParts]:
    """Cheap: the index and the views fill as they are used."""
    teams = TeamsInForce(versions)
    log, views = Log(pool, clock), Views(pool, models, settings, data=data, teams=teams)
    reader, writer = MemoryReader(pool, clock, views), Writer(log, models.embedder, views.clashes)
    purger, auditor = Purger(pool, clock, views), Auditor(log, views.clashes, models.nli, reader.related, same_key)
    try:
        yield MemoryParts(
            reader=reader,
            writer=writer,
            changes=ChangeWriter(log),
            commands=Commands(log, writer, views.clashes, purger),
            history=History(pool),
            log=log,
            answers=CommandAnswers(log),
            outbox=Outbox(pool),
            auditor=auditor,
            maintenance=Maintenance(log, auditor, teams),
            purger=purger,
            transfer=Transfer(log, models.embedder),
            reindex=Reindex(pool, models.embedder, views.index),
            views=views,
        )
    finally:
        await views.index.close()
