"""A tenant's memory out to records and back, with every status and the whole log."""

from __future__ import annotations

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from veche_pipeline.core.names import check_name
from veche_pipeline.database.pool import Connection, statements
from veche_pipeline.memory.store import confidence
from veche_pipeline.memory.store.history import History
from veche_pipeline.memory.store.log import Edit, Entry, Log
from veche_pipeline.memory.store.records import is_only_for_rules, is_row, is_task_episode, owner_of
from veche_pipeline.memory.store.rows import memory_as_of
from veche_pipeline.memory.store.scopes import input_digest, thread_of
from veche_pipeline.memory.write.admission import check, wording_of
from veche_pipeline.memory.write.batch import claim_embedder
from veche_pipeline.memory.write.write_policy import secret_in
from veche_pipeline.memory.write.writer import PAGE, Progress, embed
from veche_schemas.errors import Failure, Invalid
from veche_schemas.v1 import memory_pb2
from veche_schemas.v1.memory_command_pb2 import ExportRecord
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_DUPLICATE, MEMORY_STATUS_RETRACTED, Change, Memory

if TYPE_CHECKING:
    from veche_pipeline.models.small.embedders import Embedder

SQL = statements(Path(__file__).with_suffix(".sql"))
_NEVER_STORED = (
    memory_pb2.MEMORY_STATUS_UNSPECIFIED,
    memory_pb2.MEMORY_STATUS_REFUSED,
    memory_pb2.MEMORY_STATUS_ERASED,
)


@dataclass(frozen=True)
class Imported:
    memories: int
    # Left out, because they or their user were erased here after they were written.
    erased: int


@dataclass(frozen=True)
class Transfer:
    log: Log
    embedder: Embedder

    async def export(self, tenant: str, *, user: str | None = None) -> AsyncIterator[ExportRecord]:
        """As of one revision. Vectors are left out, so any embedder can take it in."""
        for row in await self.log.pool.fetch(SQL["opted_out"], tenant, user):
            yield ExportRecord(tenant=tenant, opted_out=row["user_id"])
        async for row in History(self.log.pool).rows(tenant, user=user, whole=True):
            if memory := memory_as_of(row):
                history = [Change.FromString(body) for body in row["history"]]
                yield ExportRecord(
                    tenant=tenant,
                    memory=memory,
                    history=history,
                    position=row["position"],
                    fingerprint=row["fingerprint"],
                )

    async def restore(self, tenant: str, records: Sequence[ExportRecord], progress: Progress = None) -> Imported:
        """Into a tenant that holds no memory: everything or nothing. Each record must have passed `check_record`."""
        check_name(tenant, "tenant", required=True)
        kept = [record for record in records if record.HasField("memory")]
        _check_together(kept)
        async with self.log.pool.acquire() as connection:
            await _require_empty(connection, tenant)
        entries = await self._entries(tenant, kept, progress)
        async with self.log.edit(tenant) as edit:
            await _require_empty(edit.connection, tenant)
            await claim_embedder(edit.connection, self.embedder.name)
            await edit.connection.execute(SQL["opt_out"], tenant, [r.opted_out for r in records if r.opted_out])
            erased = await _erased_here(edit.connection, tenant, kept)
            wanted = [pair for pair in zip(entries, kept, strict=True) if pair[1].memory.id not in erased]
            await _write(edit, tenant, sorted(wanted, key=lambda pair: pair[1].memory.standing.revision))
        return Imported(len(wanted), len(erased))

    async def _entries(self, tenant: str, records: Sequence[ExportRecord], progress: Progress) -> list[Entry]:
        entries = []
        for record in records:
            memory = Memory.FromString(record.memory.SerializeToString())
            memory.tenant = tenant
            entries.append(Entry(memory, record.fingerprint, wording_of(memory), record.position))
        for start in range(0, len(entries), PAGE):
            page = entries[start : start + PAGE]
            searchable = [entry for entry in page if _is_searchable(entry.memory)]
            for entry, vector in zip(
                searchable, await embed(self.embedder, [e.memory for e in searchable]), strict=True
            ):
                if isinstance(vector, Failure):
                    raise vector
                entry.vector, entry.embedder = vector, self.embedder.name
            if progress:
                progress(len(page))
        return entries


def _is_searchable(memory: Memory) -> bool:
    return not (memory.status == MEMORY_STATUS_DUPLICATE or is_task_episode(memory) or is_only_for_rules(memory))


def check_record(record: ExportRecord) -> None:
    """Raises Invalid unless it could be a line of an export."""
    if not record.HasField("memory"):
        check_name(record.opted_out, "memory", required=True)
        return
    memory = record.memory
    check(memory)
    if secret := secret_in(memory):
        raise Invalid(secret, field="memory")
    if not record.history or record.history[-1] != memory.standing or memory.status != memory.standing.status:
        raise Invalid("must end with the memory's latest change", field="history")
    if memory.status in _NEVER_STORED or any(c.id != memory.id or not 0 < c.revision < 2**62 for c in record.history):
        raise Invalid("is not this memory's", field="history")
    if max(memory.row.digest, memory.row.key) >= 2**63:
        raise Invalid("has a digest that is too large", field="memory.row")
    if record.position >= 2**31 - 2**16:
        raise Invalid("is too large", field="position")


def _check_together(records: Sequence[ExportRecord]) -> None:
    revisions = [change.revision for record in records for change in record.history]
    if len({record.memory.id for record in records}) < len(records) or len(set(revisions)) < len(revisions):
        raise Invalid("an id or a revision occurs twice, so this is not one tenant's export")


async def _require_empty(connection: Connection, tenant: str) -> None:
    if held := await connection.fetchval(SQL["held"], tenant):
        raise Invalid(f"'{tenant}' already holds {held:,} memories, and an import needs an empty one", field="tenant")


async def _erased_here(connection: Connection, tenant: str, records: Sequence[ExportRecord]) -> set[str]:
    users: dict[str, datetime] = {}
    ids: dict[str, datetime] = {}
    for tombstone in await connection.fetch(SQL["erasures"], tenant):
        users[tombstone["user_id"]] = tombstone["erased_at"]
        ids |= dict.fromkeys(tombstone["memory_ids"], tombstone["erased_at"])
    return {
        memory.id
        for memory in (record.memory for record in records)
        for sources in [[memory.id, *memory.derived_from, *memory.decision.memory_ids]]
        for erased_at in (users.get(owner_of(memory)), *map(ids.get, sources))
        if erased_at and memory.standing.at.ToDatetime(UTC) <= erased_at
    }


async def _write(edit: Edit, tenant: str, pairs: Sequence[tuple[Entry, ExportRecord]]) -> None:
    """In the order of their last changes. A tenant that was emptied goes on from its own revision."""
    offset = edit.revisions[tenant]
    keys: dict[tuple[int, int], int | None] = {}
    for count, (entry, record) in enumerate(pairs, start=1):
        memory = entry.memory
        for earlier in record.history:
            change = Change.FromString(earlier.SerializeToString())
            change.revision += offset
            edit.keep(tenant, change)
        memory.standing.revision += offset
        edit.put(entry)
        if is_row(memory):
            keys[input_digest(memory.team, memory.row.input), thread_of(memory)] = memory.row.key or None
        if entry.vector:
            edit.written[confidence.writer_of(memory)] += 1
            edit.wrong[confidence.writer_of(memory)] += memory.status == MEMORY_STATUS_RETRACTED
        if count % PAGE == 0:
            await edit.save()
    if keys:
        await edit.connection.execute(SQL["know_rows"], tenant, *zip(*keys, strict=True), list(keys.values()))
