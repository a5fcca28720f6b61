"""The rules, over a task's facts and every triple in its scope."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cachetools import LRUCache, cached

from veche_pipeline.memory.rules.provenance import HiddenMemories, name_tasks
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
    hidden: Set[str]
    # For what decisions left, the id of each one's task.
    left_by: Mapping[str, str]


def triples_in(standing_facts: Mapping[str, ScopeFacts], scopes: Sequence[str], team: Team, clearance: int) -> Triples:
    """`scopes` are those open to the reader, with the whole tenant's first."""
    tenant_scope = scopes[0]
    base = standing_facts[tenant_scope].for_team(team) if tenant_scope in standing_facts else None
    narrower: dict[str, Sequence[Fact]] = {}
    hidden = base.hidden[clearance] if base else set()
    for scope, scope_facts in standing_facts.items():
        if scope != tenant_scope:
            team_facts = scope_facts.for_team(team)
            narrower |= team_facts.facts
            hidden = hidden | team_facts.hidden[clearance] if team_facts.hidden[clearance] else hidden
    if base is None:
        return Triples(_no_knowledge(team), narrower, hidden, {})
    unseen = HiddenMemories(hidden, base.left_in, scopes) if base.left_in else hidden
    return Triples(base.knowledge, narrower, unseen, base.left_by)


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
    remember: Sequence[str],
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
            remember=remember,
            about=about,
        )
    except Failure as failure:
        failure.revision = revision
        raise
    if triples.left_by:
        name_tasks(verdict, triples.left_by)
    return Decision(verdict, revision, verdict.memory_ids)
