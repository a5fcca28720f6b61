"""The rules, over a task's facts and every triple in its scope."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, WeakValueDictionary

from veche_pipeline.memory.rules.admitted import rule_facts
from veche_pipeline.memory.rules.closed_facts import ClosedFacts
from veche_pipeline.memory.rules.provenance import HiddenMemories, name_tasks
from veche_pipeline.memory.rules.standing import ScopeFacts
from veche_schemas.errors import Failure
from veche_schemas.v1.rules_pb2 import Fact

if TYPE_CHECKING:
    from veche_ontology import Verdict
    from veche_pipeline.teams.team import Team

_MANY_TRIPLES = 200
_MOST_COPIED_FOR_EACH = 20
_OWN_WITHOUT_FACTS: WeakValueDictionary[tuple[Team, str], ClosedFacts] = WeakValueDictionary()
_SHARED_WITHOUT_FACTS: WeakKeyDictionary[Team, ClosedFacts] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class Decision:
    verdict: Verdict
    revision: int
    # The memories that the proofs rest on.
    memory_ids: Sequence[str]


@dataclass(frozen=True, slots=True)
class Triples:
    """What the rules read in one scope."""

    closed: ClosedFacts
    # The triples of the narrower scopes, which each decision adds anew.
    narrower: dict[str, Sequence[Fact]]
    narrower_hidden: Set[str]
    scopes: Sequence[str]
    clearance: int

    def hidden(self) -> Set[str]:
        hidden, left_in = self.closed.hidden[self.clearance], self.closed.left_in
        hidden = hidden | self.narrower_hidden if self.narrower_hidden else hidden
        return HiddenMemories(hidden, left_in, self.scopes) if left_in else hidden


def triples_in(standing_facts: Mapping[str, ScopeFacts], scopes: Sequence[str], team: Team, clearance: int) -> Triples:
    """`scopes` are those open to the reader, with the whole tenant's first."""
    tenant_wide = standing_facts.get(scopes[0])
    others = [each for each in standing_facts.values() if each is not tenant_wide]
    if others and _is_worth_closing(largest := max(others, key=lambda each: each.triple_count), tenant_wide):
        closed = largest.closed(team, over=tenant_wide)
        others.remove(largest)
    else:
        closed = tenant_wide.closed(team) if tenant_wide else _no_facts(team, scopes[0])
    narrower, hidden = {}, set()
    for memory in (memory for each in others for memory in each.memories):
        if facts := rule_facts(memory, team):
            narrower[memory.id] = facts
            if memory.sensitivity > clearance:
                hidden.add(memory.id)
    return Triples(closed, narrower, hidden, scopes, clearance)


def _is_worth_closing(narrow: ScopeFacts, tenant_wide: ScopeFacts | None) -> bool:
    """It then holds a copy of the tenant's facts too, which must not dwarf its own."""
    shared = tenant_wide.triple_count if tenant_wide else 0
    return narrow.triple_count >= max(_MANY_TRIPLES, shared // _MOST_COPIED_FOR_EACH)


def _no_facts(team: Team, tenant_scope: str) -> ClosedFacts:
    """Tenants without triples share one, except while a long task has it."""
    if (shared := _SHARED_WITHOUT_FACTS.get(team)) is None:
        shared = _SHARED_WITHOUT_FACTS[team] = ClosedFacts(team)
    if not shared.is_busy:
        return shared
    return _OWN_WITHOUT_FACTS.setdefault((team, tenant_scope), ClosedFacts(team))


async def decide(
    triples: Triples,
    facts: Sequence[Fact],
    asks: Sequence[str],
    *,
    extracted: Sequence[Fact],
    probes: Sequence[str],
    remember: Sequence[str],
    about: str,
    revision: int,
) -> Decision:
    closed = triples.closed

    def reason() -> Verdict:
        verdict = closed.knowledge.decide(
            facts,
            asks,
            memories=triples.narrower,
            extracted=extracted,
            hidden=triples.hidden(),
            probes=probes,
            remember=remember,
            about=about,
        )
        if closed.left_by:
            name_tasks(verdict, closed.left_by)
        return verdict

    try:
        verdict = await closed.run(reason)
    except Failure as failure:
        failure.revision = revision
        raise
    return Decision(verdict, revision, verdict.memory_ids)
