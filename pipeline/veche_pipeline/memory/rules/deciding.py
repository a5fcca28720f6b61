"""The rules, over a task's facts and every triple in its scope."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cachetools import LRUCache, cached

from veche_pipeline.memory.rules.standing import TEAM_VERSIONS, ScopeFacts
from veche_schemas.errors import Failure
from veche_schemas.v1.rules_pb2 import Fact

if TYPE_CHECKING:
    from veche_ontology import Knowledge, Verdict
    from veche_pipeline.teams.team import Team


@dataclass(frozen=True, slots=True)
class Decision:
    verdict: Verdict
    revision: int
    # The memories that the proofs rest on.
    memory_ids: Sequence[str]


@dataclass(frozen=True, slots=True)
class Triples:
    """What the rules read in one scope."""

    tenant_wide: Knowledge
    narrower: dict[str, Sequence[Fact]]
    hidden: set[str]


def triples_in(standing_facts: Mapping[str, ScopeFacts], tenant_scope: str, team: Team, clearance: int) -> Triples:
    base = standing_facts[tenant_scope].for_team(team) if tenant_scope in standing_facts else None
    narrower: dict[str, Sequence[Fact]] = {}
    hidden = base.hidden[clearance] if base else set()
    for scope, scope_facts in standing_facts.items():
        if scope != tenant_scope:
            team_facts = scope_facts.for_team(team)
            narrower |= team_facts.facts
            hidden = hidden | team_facts.hidden[clearance] if team_facts.hidden[clearance] else hidden
    return Triples(base.knowledge if base else _no_knowledge(team), narrower, hidden)


@cached(LRUCache(TEAM_VERSIONS), key=lambda team: team.version)
def _no_knowledge(team: Team) -> Knowledge:
    """Shared by all tenants without triples. Nothing is added to it, and a decision leaves nothing behind."""
    return team.ontology.knowledge()


def decide(
    triples: Triples,
    facts: Sequence[Fact],
    asks: Sequence[str],
    *,
    extracted: Sequence[Fact],
    probes: Sequence[str],
    about: str,
    revision: int,
) -> Decision:
    try:
        verdict = triples.tenant_wide.decide(
            facts,
            asks,
            memories=triples.narrower,
            extracted=extracted,
            hidden=triples.hidden,
            probes=probes,
            about=about,
        )
    except Failure as failure:
        failure.revision = revision
        raise
    return Decision(verdict, revision, verdict.memory_ids)
