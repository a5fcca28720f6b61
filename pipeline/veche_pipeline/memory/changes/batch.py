"""Applies changes of rows in one edit. The outcome is the same as for one at a time."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from veche_pipeline.memory.changes.events import Effect, RowChange, RowName
from veche_pipeline.memory.changes.positions import SQL, KnownRows, RowState
from veche_pipeline.memory.changes.reading import ChangeReader
from veche_pipeline.memory.changes.rivals import Rivals
from veche_pipeline.memory.store import confidence
from veche_pipeline.memory.store.log import Edit, Entry
from veche_pipeline.memory.store.reasons import Why, named
from veche_pipeline.memory.store.records import owner_of
from veche_pipeline.memory.store.scopes import fingerprint_of, thread_of_row
from veche_pipeline.memory.write.batch import OPTED_OUT, failed, prohibitions, refusal
from veche_schemas.errors import Failure
from veche_schemas.v1.memory_pb2 import (
    MEMORY_STATUS_DUPLICATE,
    MEMORY_STATUS_SUPERSEDED,
    SOURCE_TOOL,
    Memory,
    Receipt,
)

if TYPE_CHECKING:
    from veche_pipeline.teams.team import Team

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_CONFIDENCE = confidence.initial(Memory(source=SOURCE_TOOL))
_OLDER = "A later change to its row has been applied already."
_MAYBE_ERASED = "An erasure covers it. If its file was made after that erasure, say when with --as-of."
_ERASED_SINCE = "It was erased after the time that --as-of gives. A date stands for the start of that day, in UTC."


class RowBatch:
    def __init__(self, edit: Edit, reader: ChangeReader, team: Team) -> None:
        self._edit = edit
        self._reader = reader
        self._versions = reader.versions
        self._rows = KnownRows(edit, reader.versions.input_digest)
        self._rivals = Rivals(edit, team)
        self._now_ms = edit.stamp.ToMilliseconds()

    async def apply(self, changes: Sequence[RowChange]) -> list[Receipt]:
        names = {name.thread for change in changes for name in (change.name, change.renamed_from) if name}
        await self._rows.load(names, {change.key for change in changes if change.key})
        if self._reader.may_clash:
            await self._rivals.load([change.memory for change in changes if change.memory])
        prohibited = await self._prohibitions(changes)
        receipts = [await self._apply(change, prohibited.get(at)) for at, change in enumerate(changes)]
        await self._rows.save()
        return receipts

    async def _prohibitions(self, changes: Sequence[RowChange]) -> dict[int, str | None]:
        """By place in the batch. An erasure covers the changes that the source had made by then, whenever they come."""
        connection, made_ms = self._edit.connection, [*map(self._made_ms, changes)]
        tenants = list(self._edit.revisions)
        if not await connection.fetchval(SQL["may_be_prohibited"], tenants, self._time(min(made_ms))):
            return {}
        asked = {}
        for at, change in enumerate(changes):
            if change.effect is Effect.PUT and change.name:
                id_ = self._id(self._row(change.name), self._row(change.name).versions)
                asked[at] = Memory(tenant=change.name.tenant, id=id_, user=owner_of(change.memory or Memory()))
        times = [self._time(made_ms[at]) for at in asked]
        return (
            dict(zip(asked, await prohibitions(connection, list(asked.values()), times), strict=True)) if asked else {}
        )

    def _made_ms(self, change: RowChange) -> int:
        """When the change counts as made, as far as erasures go."""
        position, as_of_ms = change.position, change.event.as_of_ms
        if as_of_ms is None or position.changed_ms is not None or self._is_stored_for_its_owner(change):
            return position.said_ms
        return min(as_of_ms, position.said_ms)

    def _is_stored_for_its_owner(self, change: RowChange) -> bool:
        """If so, that was after any erasure of the row or its owner, and a file may go on changing it."""
        latest = self._row(change.name).latest if change.name else None
        return latest is not None and owner_of(latest.memory) == owner_of(change.memory or latest.memory)

    async def _apply(self, change: RowChange, prohibition: str | None) -> Receipt:
        if change.effect is Effect.PUT:
            receipt = await self._put(change, prohibition)
            return failed(receipt.id, change.error) if change.error else receipt
        rows = self._deleted_by(change)
        if not rows and change.error:
            return failed("", change.error)
        receipts = [self._delete(row, change, "Its row was deleted.") for row in rows]
        return receipts[0] if receipts else unchanged("", "There is no such row.")

    async def _put(self, change: RowChange, prohibition: str | None) -> Receipt:
        if not change.name:
            for row in self._rows.with_key(change.key):
                if (earlier := _in_force(row)) and self._rows.advance(row, change.position):
                    await self._mark_unknown(row, change, earlier.facts[0].subject)
            return Receipt()
        row = self._row(change.name)
        # Debezium's key is the primary key, so another id under it is the same row, renamed.
        earlier_names = self._rows.with_key(change.key) if self._reader.is_debezium else []
        for other in [self._row(change.renamed_from)] if change.renamed_from else earlier_names:
            if other is not row:
                self._leave(other, change)
        if not self._rows.advance(row, change.position, change.key):
            return unchanged(self._id(row, row.versions), _OLDER)
        if prohibition == OPTED_OUT or (not prohibition and (change.error or not change.memory)):
            await self._mark_unknown(row, change, change.subject)
        elif prohibition:
            self._retire(row, "Its row changed.")
        elif change.memory:
            return await self._store(row, change, change.memory)
        return refusal(self._id(row, row.versions), self._why_refused(change, prohibition))

    def _why_refused(self, change: RowChange, prohibition: str | None) -> str:
        if prohibition in (None, OPTED_OUT) or self._made_ms(change) == change.position.said_ms:
            return prohibition or ""
        return _ERASED_SINCE if change.event.as_of_ms else _MAYBE_ERASED

    def _leave(self, earlier: RowState, change: RowChange) -> None:
        """Another row may take the id that this one had, so its later changes must not count as changes to that id."""
        is_deleted = not change.renamed_from and earlier.latest and not _in_force(earlier)
        if not self._rows.is_older(earlier, change.position):
            if not is_deleted:
                self._delete(earlier, change, "Its row now has another id.")
            self._rows.forget_key(earlier)

    async def _store(self, row: RowState, change: RowChange, memory: Memory) -> Receipt:
        try:
            if change.unchanged:
                memory = self._versions.completed(memory, change.subject, change.unchanged, _in_force(row))
        except Failure as failure:
            change.error = failure
            await self._mark_unknown(row, change, change.subject)
            return Receipt(id=self._id(row, row.versions))
        return await self._write(row, change, memory, "It is the row as it now stands.")

    async def _mark_unknown(self, row: RowState, change: RowChange, subject: str) -> None:
        """The old facts are out of date, and no facts at all could flip a `not`. So tasks that need them must fail."""
        earlier = row.latest.memory if row.latest else None
        digest = thread_of_row(row.tenant, row.thread)
        memory = (
            self._versions.unknown(row.tenant, digest, subject, known=change.memory, earlier=earlier)
            if subject
            else None
        )
        await self._write(
            row, change, memory or Memory(), "Its row's latest change was not stored, so its facts are not known."
        )

    async def _write(self, row: RowState, change: RowChange, memory: Memory, why: str) -> Receipt:
        if not memory.facts:
            return self._retire(row, "Its row no longer gives any fact.")
        fingerprint = fingerprint_of(memory)
        if row.latest and row.latest.fingerprint == fingerprint and _in_force(row):
            return unchanged(row.latest.memory.id, "The row is unchanged.")
        row.versions += 1
        memory.id, memory.source_ref = self._id(row, row.versions), change.event.reference
        memory.row.key = change.key or 0
        memory.observed_at.FromMilliseconds(min(change.position.said_ms, self._now_ms))
        latest = memory.standing
        latest.confidence = _CONFIDENCE
        latest.confirmed_at.CopyFrom(self._edit.stamp)
        latest.last_observed_at.CopyFrom(memory.observed_at)
        if row.versions > 1:
            latest.version_of = self._id(row, 1)  # So that erasing any version reaches them all.
            self._retire(row, "Its row changed, and is now " + named(memory.id) + ".")
        row.latest = entry = Entry(memory, fingerprint, b"", row.versions)
        await self._rivals.enter(entry, why)
        return entry.receipt()

    def _deleted_by(self, change: RowChange) -> list[RowState]:
        """The key comes first: of a deleted row, a database may give the primary key and only fillers beside it."""
        if (keyed := self._rows.with_key(change.key)) or not change.name:
            return keyed
        row = self._row(change.name)
        if change.key and row.key and row.position:
            # When a primary key changes, the row under its new key may come first, from another partition.
            is_moved = change.position.log_position and change.position.log_position == row.position.log_position
            if is_moved or change.effect is Effect.TOMBSTONE:
                return []
        return [row]

    def _delete(self, row: RowState, change: RowChange, why: str) -> Receipt:
        if not self._rows.advance(row, change.position, None if row.key else change.key):
            return unchanged(self._id(row, row.versions), _OLDER)
        return self._retire(row, why)

    def _retire(self, row: RowState, why: Why) -> Receipt:
        """It gives way to no memory, so marking another one wrong never brings it back."""
        if not (version := row.standing_version):
            return unchanged(self._id(row, row.versions), "The row has no facts in force.")
        self._edit.retire(version, MEMORY_STATUS_SUPERSEDED, why)
        return version.receipt()

    def _row(self, name: RowName) -> RowState:
        return self._rows.row(*name)

    def _id(self, row: RowState, version: int) -> str:
        """It does not show the row's own id, since logs and events name memories after they are erased."""
        return f"{self._versions.name}-{thread_of_row(row.tenant, row.thread):016x}-{version}" if version else ""

    def _time(self, milliseconds: int) -> datetime:
        return _EPOCH + timedelta(milliseconds=min(milliseconds, self._now_ms))


def unchanged(id_: str, why: str) -> Receipt:
    return Receipt(id=id_, status=MEMORY_STATUS_DUPLICATE, reason=why)


def _in_force(row: RowState) -> Memory | None:
    """The version that the table last gave, even if a person or a more trusted memory has overruled it."""
    memory = row.latest.memory if row.latest else None
    is_gone = memory and memory.status == MEMORY_STATUS_SUPERSEDED and not memory.standing.superseded_by
    return None if is_gone else memory
