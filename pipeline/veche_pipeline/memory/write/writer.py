"""Takes records in: checks and embeds them, and group-commits those of concurrent callers."""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from veche_pipeline.core import metrics
from veche_pipeline.core.outages import OUTAGES
from veche_pipeline.core.tenant_batching import TenantBatcher
from veche_pipeline.memory.rules.clashes import Clashes
from veche_pipeline.memory.store.log import Edit, Log
from veche_pipeline.memory.store.records import is_task_episode
from veche_pipeline.memory.store.rows import pack
from veche_pipeline.memory.write.admission import Proposal, admit
from veche_pipeline.memory.write.batch import WriteBatch, failed
from veche_pipeline.memory.write.conflicts import ConflictResolver
from veche_pipeline.text.sensitive.secrets import redact
from veche_schemas.enums import short_names
from veche_schemas.errors import CannotStart, Failure, Unavailable
from veche_schemas.v1.memory_pb2 import Memory, MemoryStatus, Receipt, Source

if TYPE_CHECKING:
    from veche_pipeline.models.small.embedders import Embedder
    from veche_pipeline.teams.team import Team

# Told how many more records are done.
Progress = Callable[[int], object] | None
Call = tuple["Team", list[Proposal]]

PAGE = 256
_STATUSES, _SOURCES = short_names(MemoryStatus.DESCRIPTOR), short_names(Source.DESCRIPTOR)
_SHARED = (*OUTAGES, Unavailable, CannotStart)


class Writer:
    def __init__(self, log: Log, embedder: Embedder, clashes: Clashes) -> None:
        self.embedder = embedder
        self._clashes = clashes
        self._commit: TenantBatcher[Call, list[Receipt]] = TenantBatcher(
            lambda calls: log.edit_unless_locked(_tenants_of(calls), partial(self._apply, calls)),
            lambda calls: log.edit_together(_tenants_of(calls), partial(self._apply, calls)),
            lambda call: min(_tenants_of([call])),
            most=64,
            shared=_SHARED,
        )

    async def add(
        self, records: Sequence[Memory], *, team: Team, sent_at: datetime, progress: Progress = None
    ) -> list[Receipt]:
        """One receipt for each record, in order, all durable on return. Repeating a record is safe.

        `team` is for the records that name none.

        An invalid record is refused with an error, and the others go on. Concurrent calls are committed together.
        """
        receipts: list[Receipt] = []
        pages = [records[start : start + PAGE] for start in range(0, len(records), PAGE)]
        prepared = await self.prepare(records[:PAGE], team=team, sent_at=sent_at)
        for following in pages[1:]:
            # The next page is embedded while this one commits.
            written, prepared = await asyncio.gather(
                self._write(prepared, progress), self.prepare(following, team=team, sent_at=sent_at)
            )
            receipts += written
        receipts += await self._write(prepared, progress)
        for record, receipt in zip(records, receipts, strict=True):
            metrics.MEMORY_WRITES.labels(_SOURCES.get(record.source, "unspecified"), _STATUSES[receipt.status]).inc()
        return receipts

    async def prepare(self, records: Sequence[Memory], *, team: Team, sent_at: datetime) -> list[Proposal | Receipt]:
        """Each record ready to be written, or the receipt that says why it cannot be."""
        await self._clashes.teams.refresh()
        prepared = [await self._admitted(record, team, sent_at) for record in records]
        searchable = {
            at: item
            for at, item in enumerate(prepared)
            if isinstance(item, Proposal) and not is_task_episode(item.memory)
        }
        vectors = await embed(self.embedder, [proposal.memory for proposal in searchable.values()])
        for (at, proposal), vector in zip(searchable.items(), vectors, strict=True):
            if isinstance(vector, Failure):
                prepared[at] = failed(proposal.memory.id, vector)
            else:
                proposal.vector = vector
        return prepared

    async def _admitted(self, record: Memory, team: Team, sent_at: datetime) -> Proposal | Receipt:
        teams = self._clashes.teams
        try:
            team = await teams.named(record.team, otherwise=team)
            proposal = admit(record, team=team, sent_at=sent_at)
        except Failure as failure:
            return failed(record.id, failure)
        proposal.other_policies = [other.config.memory for other in teams.other_readers(proposal.memory, team)]
        return proposal

    async def _write(self, prepared: Sequence[Proposal | Receipt], progress: Progress) -> list[Receipt]:
        proposals, receipts = [item for item in prepared if isinstance(item, Proposal)], []
        for team, run in itertools.groupby(proposals, key=lambda proposal: proposal.team):
            receipts += await self._commit((team, list(run)))
        written = iter(receipts)
        if progress:
            progress(len(prepared))
        return [next(written) if isinstance(item, Proposal) else item for item in prepared]

    async def _apply(self, calls: list[Call], edit: Edit) -> list[list[Receipt]]:
        receipts: list[Receipt] = []
        for team, run in itertools.groupby(calls, key=lambda call: call[0]):
            writing = WriteBatch(ConflictResolver(edit, self._clashes, team), self.embedder.name)
            receipts += await writing.apply([proposal for _, proposals in run for proposal in proposals])
            await edit.save()
        in_order = iter(receipts)
        return [list(itertools.islice(in_order, len(proposals))) for _, proposals in calls]


def _tenants_of(calls: list[Call]) -> set[str]:
    return {proposal.memory.tenant for _, proposals in calls for proposal in proposals}


async def embed(embedder: Embedder, memories: Sequence[Memory]) -> list[bytes | Failure]:
    """A text that the embedder cannot take fails alone. No secret is sent to it."""
    if not memories:
        return []
    try:
        return [pack(vector) for vector in await embedder.embed([redact(memory.text) for memory in memories])]
    except Failure as failure:
        if len(memories) == 1:
            return [failure]
    half = len(memories) // 2
    first, second = await asyncio.gather(embed(embedder, memories[:half]), embed(embedder, memories[half:]))
    return first + second
