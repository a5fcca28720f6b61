"""Makes a memory active, if it wins against those that it conflicts with."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from veche_pipeline.core.trust import trust_level
from veche_pipeline.database.pool import statements
from veche_pipeline.memory.rules.clashes import Clashes
from veche_pipeline.memory.store.log import POLICY, Edit, Entry, is_open
from veche_pipeline.memory.store.reasons import named
from veche_pipeline.memory.store.scopes import covers, scope_of, slot_of
from veche_pipeline.memory.write import write_policy
from veche_pipeline.memory.write.write_policy import WriteDecision
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ACTIVE, MEMORY_STATUS_PENDING, MEMORY_STATUS_SUPERSEDED, Memory

if TYPE_CHECKING:
    from veche_pipeline.teams.team import Team

SQL = statements(Path(__file__).with_suffix(".sql"))
AUDITOR = "auditor"


class ConflictResolver:
    """The rivals of some memories within one edit: those with the same key, the same words or clashing triples."""

    def __init__(self, edit: Edit, clashes: Clashes, team: Team) -> None:
        self.edit = edit
        self.team = team
        self._clashes = clashes
        self._by_key: dict[bytes, list[Entry]] = defaultdict(list)
        self._by_wording: dict[bytes, list[Entry]] = defaultdict(list)

    async def load(self, entries: Iterable[Entry]) -> None:
        """Call it first, for every entry that will enter. Anything changed before must have been saved."""
        entries = list(entries)
        if slots := [_slot(entry.memory) for entry in entries if entry.memory.key]:
            for holder in await self.edit.fetch(SQL["by_key"], slots):
                self._by_key[_slot(holder.memory)].append(holder)
        if entries:
            for twin in await self.edit.fetch(SQL["by_wording"], [entry.wording for entry in entries]):
                self._by_wording[twin.wording].append(twin)

    def twins(self, entry: Entry) -> list[Entry]:
        """Active or pending, with the same scope, kind and words."""
        return [twin for twin in self._by_wording[entry.wording] if twin is not entry and is_open(twin.memory)]

    async def rivals(self, entry: Entry) -> list[Entry]:
        """Raises Failure if the entry's triples are inconsistent by themselves."""
        memory = entry.memory
        holders = self._by_key[_slot(memory)] if memory.key else []
        found = dict.fromkeys([*holders, *await self._clashes.of(self.edit, memory, self.team)])
        return [rival for rival in found if rival is not entry and rival.memory.status == MEMORY_STATUS_ACTIVE]

    def hold(self, entry: Entry, reason: str, *, actor: str = POLICY, note: str = "") -> None:
        self.edit.record(entry, MEMORY_STATUS_PENDING, reason, actor=actor, note=note)
        self._by_wording[entry.wording].append(entry)

    async def enter(self, entry: Entry, reason: str, *, actor: str = POLICY, note: str = "") -> None:
        """Records the entry as active, superseded or pending. Raises Failure, before any change, like `rivals`."""
        memory, edit = entry.memory, self.edit
        rivals = await self.rivals(entry)
        loss = self._loss(memory, [rival.memory for rival in rivals], by_person=actor not in (POLICY, AUDITOR))
        if loss and loss.status == MEMORY_STATUS_PENDING:
            self.hold(entry, loss.reason, actor=actor, note=note)
        elif loss:
            edit.retire(entry, loss.status, loss.reason, actor=actor, note=note)
        else:
            needless = [twin for twin in self.twins(entry) if write_policy.repeats(twin.memory, memory, edit.now)]
            losers = dict.fromkeys([*rivals, *needless])
            for loser in losers:
                edit.retire(loser, MEMORY_STATUS_SUPERSEDED, f"Replaced by {named(memory.id)}.", by=memory.id)
            replaced = f" It replaces {named(*(loser.memory.id for loser in losers))}." if losers else ""
            edit.record(entry, MEMORY_STATUS_ACTIVE, reason + replaced, actor=actor, note=note)
            self._by_wording[entry.wording].append(entry)
            if memory.key:
                self._by_key[_slot(memory)] = [entry]

    def _loss(self, memory: Memory, rivals: list[Memory], *, by_person: bool) -> WriteDecision | None:
        for rival in rivals:
            if not write_policy.beats(memory, rival, self.edit.now):
                why = (
                    "has a more trusted source"
                    if trust_level(rival.source) > trust_level(memory.source)
                    else "is later"
                )
                return WriteDecision(MEMORY_STATUS_SUPERSEDED, f"It conflicts with {named(rival.id)}, which {why}.")
        for rival in () if by_person else rivals:
            if not covers(memory, rival):
                return WriteDecision(
                    MEMORY_STATUS_PENDING, f"It would replace {named(rival.id)}, which others read too."
                )
            if write_policy.needs_review_to_replace(memory, rival, self.team.config.memory):
                return WriteDecision(
                    MEMORY_STATUS_PENDING, f"It would replace {named(rival.id)}, on which rules depend."
                )
        return None


def _slot(memory: Memory) -> bytes:
    return slot_of(scope_of(memory), memory.key)
