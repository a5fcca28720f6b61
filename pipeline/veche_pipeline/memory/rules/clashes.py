"""Finds the active memories whose triples cannot hold together with a new one's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cachetools import LRUCache

from veche_pipeline.database.pool import statements
from veche_pipeline.memory.rules.admitted import rule_facts
from veche_pipeline.memory.rules.deciding import triples_in
from veche_pipeline.memory.rules.draft import FactsDraft
from veche_pipeline.memory.rules.standing import StandingView
from veche_pipeline.memory.rules.teams_in_force import TeamsInForce
from veche_pipeline.memory.store.heads import read_heads
from veche_pipeline.memory.store.log import Edit, Entry, Log
from veche_pipeline.memory.store.records import has_expired, individuals
from veche_pipeline.memory.store.scopes import can_meet, scope_of, scopes_open_to
from veche_schemas.errors import Invalid
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ACTIVE, SENSITIVITY_RESTRICTED, Memory
from veche_schemas.v1.rules_pb2 import Fact

if TYPE_CHECKING:
    from veche_pipeline.teams.team import Team

SQL = statements(Path(__file__).with_suffix(".sql"))
_TENANTS = 256


class Clashes:
    def __init__(self, teams: TeamsInForce) -> None:
        self.teams = teams
        self._drafts: LRUCache[str, FactsDraft] = LRUCache(_TENANTS)
        self._warmed: LRUCache[str, StandingView] = LRUCache(_TENANTS)

    async def of(self, edit: Edit, memory: Memory, team: Team) -> list[Entry]:
        """Under the rules of every team that reads it. Raises Failure if its triples are inconsistent by themselves."""
        ids = await self._under(team, edit, memory)
        for other in self.teams.other_readers(memory, team):
            # A value that only the other team cannot read is left out there, and its tasks are told.
            with suppress(Invalid):
                ids |= await self._under(other, edit, memory)
        return await edit.find_all(memory.tenant, sorted(ids - {memory.id})) if ids else []

    async def _under(self, team: Team, edit: Edit, memory: Memory) -> set[str]:
        if not (facts := rule_facts(memory, team)):
            return set()
        scopes = scopes_open_to(memory)
        standing_facts = await self.draft(edit, memory.tenant).facts_for(memory)
        triples = triples_in(standing_facts, scopes, team, SENSITIVITY_RESTRICTED)
        closed, narrower = triples.closed, triples.narrower
        ids = set(await closed.run(partial(closed.knowledge.clashes, facts, narrower)))
        for elsewhere in await _neighbouring_scopes(edit, memory, scopes, team):
            ids |= elsewhere.keys() & set(
                await closed.run(partial(closed.knowledge.clashes, facts, narrower | elsewhere))
            )
        return ids

    def forget(self, tenant: str) -> None:
        self._drafts.pop(tenant, None)
        self._warmed.pop(tenant, None)

    async def warm_up(self, log: Log, tenant: str, teams: Iterable[Team]) -> None:
        """Builds the tenant's next draft ahead of its edit. For many facts that takes too long to hold the lock for."""
        everyone, draft = Memory(tenant=tenant), self._drafts.get(tenant)
        view = draft.view if draft and not draft.edit.abandoned else self._warmed.get(tenant)
        if view is None:
            (head,) = await read_heads(log.pool, [everyone])
            await (view := StandingView()).facts_for(log.pool, head, log.clock())
            self._warmed[tenant] = view
        for team in teams:
            await view.of_scope(scope_of(everyone)).closed(team).run(lambda: None)

    def draft(self, edit: Edit, tenant: str) -> FactsDraft:
        draft = self._drafts.get(tenant)
        if draft is None or draft.edit is not edit:
            warmed = self._warmed.pop(tenant, None)
            view = draft.view if draft and draft.edit.committed else warmed or StandingView()
            draft = self._drafts[tenant] = FactsDraft(edit, view)
        return draft


async def _neighbouring_scopes(
    edit: Edit, memory: Memory, own: list[str], team: Team
) -> list[dict[str, Sequence[Fact]]]:
    """The triples about the same subjects in each other scope that a task could read together with this memory."""
    subjects = {fact.subject for fact in memory.facts}
    stored = await edit.fetch(SQL["naming_elsewhere"], memory.tenant, list(subjects), own)
    unsaved = (entry for entry in edit.changed_triples if _differs_in_scope(entry.memory, memory))
    triples_of_scope: dict[str, dict[str, Sequence[Fact]]] = defaultdict(dict)
    for other in (entry.memory for entry in (*stored, *unsaved)):
        live = other.status == MEMORY_STATUS_ACTIVE and not has_expired(other, edit.now)
        if live and can_meet(memory, other) and subjects & individuals(other.facts):
            triples_of_scope[scope_of(other)][other.id] = rule_facts(other, team)
    return [facts for scope, facts in triples_of_scope.items() if scope not in own]


def _differs_in_scope(one: Memory, other: Memory) -> bool:
    return one.tenant == other.tenant and (
        one.user != other.user or one.project != other.project or one.session != other.session
    )
