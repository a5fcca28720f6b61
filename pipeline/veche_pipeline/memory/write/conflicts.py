"""Makes a memory active, if it wins against those that it conflicts with."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from veche_pipeline.core.roles import Role
from veche_pipeline.core.trust import trust_level
from veche_pipeline.database.pool import statements
from veche_pipeline.memory.store.log import POLICY, Edit, Entry, is_open
from veche_pipeline.memory.store.reasons import Why, named
from veche_pipeline.memory.store.records import has_expired, is_dated_ahead
from veche_pipeline.memory.store.sameness import key_of, say_the_same
from veche_pipeline.memory.store.scopes import covers, scope_of, slot_of
from veche_pipeline.memory.write import write_policy
from veche_pipeline.memory.write.partial import loss_of, mark_replaced
from veche_schemas.v1.memory_pb2 import (
    MEMORY_STATUS_ACTIVE,
    MEMORY_STATUS_ARCHIVED,
    MEMORY_STATUS_PENDING,
    MEMORY_STATUS_RETRACTED,
    MEMORY_STATUS_SUPERSEDED,
    Memory,
)

if TYPE_CHECKING:
    from veche_pipeline.teams.team import Team

SQL = statements(Path(__file__).with_suffix(".sql"))
AUDITOR = Role.AUDITOR.value


class ClashFinder(Protocol):
    async def of(self, edit: Edit, memory: Memory, team: Team) -> list[Entry]:
        """The memories whose triples cannot hold together with this one's."""


class ConflictResolver:
    """The rivals of some memories within one edit: those with the same key, the same words or clashing triples."""

    def __init__(self, edit: Edit, clashes: ClashFinder, team: Team) -> None:
        self.edit = edit
        self.team = team
        self._clashes = clashes
        self._by_key: dict[tuple[str, str], list[Entry]] = defaultdict(list)
        self._by_wording: dict[bytes, dict[Entry, None]] = defaultdict(dict)

    async def load(self, entries: Iterable[Entry]) -> None:
        """Call it first, for every entry that will enter. Anything changed before must have been saved."""
        entries = list(entries)
        if slots := [slot_of(scope_of(entry.memory), entry.memory.key) for entry in entries if entry.memory.key]:
            for holder in await self.edit.fetch(SQL["by_key"], slots):
                self._by_key[key_of(holder.memory)].append(holder)
        if entries:
            for twin in await self.edit.fetch(SQL["by_wording"], [entry.wording for entry in entries]):
                self._by_wording[twin.wording][twin] = None

    def twins(self, entry: Entry) -> list[Entry]:
        """Active or pending, with the same scope, kind and words."""
        alike = (twin for twin in self._by_wording[entry.wording] if twin is not entry and is_open(twin.memory))
        return [twin for twin in alike if say_the_same(twin.memory, entry.memory)]

    async def rivals(self, entry: Entry, *, check_triples: bool = True) -> list[Entry]:
        """Raises Failure if the entry's triples are inconsistent by themselves."""
        memory = entry.memory
        holders = self._by_key[key_of(memory)] if memory.key else []
        clashing = await self._clashes.of(self.edit, memory, self.team) if check_triples else []
        found = dict.fromkeys([*holders, *clashing])
        return [rival for rival in found if rival is not entry and rival.memory.status == MEMORY_STATUS_ACTIVE]

    def hold(self, entry: Entry, why: Why, *, actor: str = POLICY, note: str = "") -> None:
        self.edit.record(entry, MEMORY_STATUS_PENDING, why, actor=actor, note=note)
        self._by_wording[entry.wording][entry] = None

    async def enter(
        self, entry: Entry, why: Why, *, actor: str = POLICY, note: str = "", check_triples: bool = True
    ) -> None:
        """Makes it active, unless it loses or must wait. Raises Failure, before any change, like `rivals`."""
        memory, edit = entry.memory, self.edit
        await self._reinstate_triples(memory)
        while True:
            rivals = await self.rivals(entry, check_triples=check_triples)
            winner = next((r.memory for r in rivals if not write_policy.beats(memory, r.memory, edit.now)), None)
            if not winner or has_expired(memory, edit.now) or not (lost := loss_of(memory, winner, self.team).places):
                break
            mark_replaced(memory, lost, by=winner.id)
            why += " Some of its triples give way to " + named(winner.id) + "."
        if winner and has_expired(memory, edit.now):
            expired = "It has expired, so it does not replace " + named(winner.id) + "."
            edit.record(entry, MEMORY_STATUS_ARCHIVED, expired, actor=actor, note=note)
        elif winner:
            edit.retire(entry, MEMORY_STATUS_SUPERSEDED, _lost_to(winner, memory), by=winner.id, actor=actor, note=note)
        elif actor in (POLICY, AUDITOR) and (doubt := self.needs_a_person(memory, rivals)):
            self.hold(entry, doubt, actor=actor, note=note)
        else:
            self._win(entry, rivals, why, actor=actor, note=note)

    async def _reinstate_triples(self, memory: Memory) -> None:
        """Those that gave way to a memory which has since been marked wrong."""
        if replaced := memory.standing.replaced_facts:
            winners = await self.edit.find_all(memory.tenant, {each.by for each in replaced})
            wrong = {each.memory.id for each in winners if each.memory.status == MEMORY_STATUS_RETRACTED}
            for at in reversed(range(len(replaced))):
                if replaced[at].by in wrong:
                    del replaced[at]

    def displace(self, loser: Entry, winner: Memory, *, by: str) -> None:
        """Supersedes the loser, or only its triples at issue if it has others. `by` is the id that it gives way to."""
        if lost := loss_of(loser.memory, winner, self.team).places:
            mark_replaced(loser.memory, lost, by=by)
            why = "Some of its triples were replaced by " + named(by) + ". The rules still read the others."
            self.edit.retire(loser, MEMORY_STATUS_ACTIVE, why, by=by)
        else:
            self.edit.retire(loser, MEMORY_STATUS_SUPERSEDED, "Replaced by " + named(by) + ".", by=by)

    def _win(self, entry: Entry, rivals: list[Entry], why: Why, *, actor: str, note: str) -> None:
        memory, edit = entry.memory, self.edit
        needless = [twin for twin in self.twins(entry) if write_policy.repeats(twin.memory, memory, edit.now)]
        losers = dict.fromkeys([*rivals, *needless])
        for loser in losers:
            self.displace(loser, memory, by=memory.id)
        for status, what in ((MEMORY_STATUS_SUPERSEDED, ""), (MEMORY_STATUS_ACTIVE, "some triples of ")):
            if ids := [loser.memory.id for loser in losers if loser.memory.status == status]:
                why += f" It replaces {what}" + named(*ids) + "."
        if has_expired(memory, edit.now):
            why += " It has expired, so it enters no context."
        edit.record(entry, MEMORY_STATUS_ACTIVE, why, actor=actor, note=note)
        self._by_wording[entry.wording][entry] = None
        if memory.key:
            self._by_key[key_of(memory)] = [entry]

    def needs_a_person(self, memory: Memory, rivals: list[Entry]) -> Why:
        """Why a memory that beats its rivals may not replace them unasked. Empty if it may."""
        now = self.edit.now
        for rival in (each.memory for each in rivals):
            if not covers(memory, rival):
                risk = "which others read too"
            elif write_policy.needs_review_to_replace(memory, rival, self.team.config.memory):
                risk = "on which rules depend"
            elif has_expired(rival, now):
                continue
            elif is_dated_ahead(memory, now) and not is_dated_ahead(rival, now):
                risk = "and it is dated in the future"
            elif loss_of(rival, memory, self.team).is_unclear:
                risk = "whose other triples would be lost with it"
            else:
                continue
            return "It would replace " + named(rival.id) + f", {risk}."
        return ""


def _lost_to(winner: Memory, loser: Memory) -> Why:
    merit = "has a more trusted source" if trust_level(winner.source) > trust_level(loser.source) else "is later"
    return "It conflicts with " + named(winner.id) + f", which {merit}."
