"""Keeps standing facts level with the events of an input into memory."""

from __future__ import annotations

import asyncio
import copy
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from cachetools import LRUCache

from veche_pipeline.core import metrics
from veche_pipeline.memory.changes.batch import RowBatch, unchanged
from veche_pipeline.memory.changes.events import ChangeEvent, Effect, RowChange, RowName
from veche_pipeline.memory.changes.positions import EVERY_TENANT, SQL, note_truncation
from veche_pipeline.memory.changes.reading import ChangeReader
from veche_pipeline.memory.changes.rivals import refuse_inconsistent
from veche_pipeline.memory.store.log import Log
from veche_pipeline.memory.write.batch import failed
from veche_schemas.enums import short_names
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_FORBIDDEN
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_SUPERSEDED, MemoryStatus, Receipt

if TYPE_CHECKING:
    from veche_pipeline.formats.registry import Registry
    from veche_pipeline.teams.team import Team

# One transaction's changes. It holds its tenants' locks, so other writes wait for that long.
PAGE = 1000
_READ_AT_ONCE = 200
_READERS = 256
_STATUSES = short_names(MemoryStatus.DESCRIPTOR)


class ChangeWriter:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._readers: LRUCache[tuple[str, str, str], ChangeReader] = LRUCache(_READERS)

    async def apply(
        self,
        events: Sequence[ChangeEvent],
        *,
        team: Team,
        name: str,
        registry: Registry | None = None,
        tenant: str = "",
    ) -> list[Receipt]:
        """Applies the events of the input `name` in order, and gives a receipt for each. All are durable on return.

        It is safe to repeat, and to run late or beside another worker: no change undoes a later one. An event that
        does not fit has an error in its receipt, and the others go on. With `tenant`, no other tenant is touched.
        """
        key = team.served_as, team.version, name
        if (reader := self._readers.get(key)) is None:
            # A copy, or this cache would keep an old version alive, and all its standing facts with it.
            reader = self._readers[key] = ChangeReader(copy.copy(team), name)
        receipts: list[Receipt] = []
        page: list[RowChange] = []
        for start in range(0, len(events), _READ_AT_ONCE):
            for change in await _read(events[start : start + _READ_AT_ONCE], reader, team, registry, tenant):
                if change.effect is Effect.TRUNCATE:
                    receipts += await self._write(page, reader, team)
                    receipts.append(await self._truncate(change, reader, team, tenant))
                    page = []
                else:
                    page.append(change)
            if len(page) >= PAGE:
                receipts += await self._write(page, reader, team)
                page = []
            await asyncio.sleep(0)  # Tasks and heartbeats go on during a snapshot.
        receipts += await self._write(page, reader, team)
        for status, count in Counter(receipt.status for receipt in receipts).items():
            metrics.MEMORY_WRITES.labels("tool", _STATUSES[status]).inc(count)
        return receipts

    async def _write(self, changes: Sequence[RowChange], reader: ChangeReader, team: Team) -> list[Receipt]:
        effective = [change for change in changes if change.effect is not Effect.NOTHING]
        written: list[Receipt] = []
        if effective:
            tenants = await self._tenants(effective, reader)
            written = await self._log.edit_together(tenants, lambda edit: RowBatch(edit, reader, team).apply(effective))
        in_order = iter(written)
        return [_without_effect(each) if each.effect is Effect.NOTHING else next(in_order) for each in changes]

    async def _tenants(self, changes: Sequence[RowChange], reader: ChangeReader) -> set[str]:
        if fixed := reader.mapping.config.tenant:
            return {fixed}
        named = {name.tenant for change in changes for name in (change.name, change.renamed_from) if name}
        keys = {change.key for change in changes if change.key}
        return named | {
            row["tenant"] for row in (await self._log.pool.fetch(SQL["tenants_of_keys"], keys) if keys else ())
        }

    async def _truncate(self, change: RowChange, reader: ChangeReader, team: Team, tenant: str) -> Receipt:
        """Deletes every row that is not later, a page at a time. After a crash, the redelivered event finishes it."""
        pool, digest, tenant = self._log.pool, reader.versions.input_digest, tenant or EVERY_TENANT
        position = change.position
        async with pool.acquire() as connection, connection.transaction():
            await note_truncation(connection, digest, tenant, position, int(1000 * self._log.clock().timestamp()))
        deleted, after = 0, -1
        while rows := await pool.fetch(SQL["page"], digest, after, tenant, PAGE):
            deletes = [
                RowChange(Effect.DELETE, change.event, position, name=RowName(r["tenant"], r["thread"])) for r in rows
            ]
            deleted += sum(each.status == MEMORY_STATUS_SUPERSEDED for each in await self._write(deletes, reader, team))
            after = rows[-1]["thread"]
        return Receipt(status=MEMORY_STATUS_SUPERSEDED, reason=f"The table was emptied. Rows deleted: {deleted:,}.")


async def _read(
    events: Sequence[ChangeEvent], reader: ChangeReader, team: Team, registry: Registry | None, tenant: str
) -> list[RowChange]:
    changes = await reader.read(events, registry)
    if reader.may_clash:
        read = [(change, change.memory) for change in changes if change.memory and not change.error]
        refuse_inconsistent([change for change, row in read if reader.may_contradict_itself(row)], team)
    deleted_key = None
    for change in changes:
        # Debezium follows each delete with a tombstone, which has no position of its own in the database's log.
        if change.effect is Effect.TOMBSTONE and change.key and change.key == deleted_key:
            change.effect = Effect.NOTHING
        deleted_key = change.key if change.effect is Effect.DELETE else None
        if tenant:
            _confine(change, tenant, reader.mapping.config.tenant)
    return changes


def _confine(change: RowChange, tenant: str, fixed: str) -> None:
    named = {fixed or tenant, *(name.tenant for name in (change.name, change.renamed_from) if name)}
    if named != {tenant}:
        change.effect, change.error = Effect.NOTHING, Failure(ERROR_CODE_FORBIDDEN, "The row is another tenant's.")
    change.key = None


def _without_effect(change: RowChange) -> Receipt:
    return failed("", change.error) if change.error else unchanged("", "It changes no row.")
