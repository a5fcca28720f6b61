"""Which of a memory's triples the rules read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from veche_pipeline.core.trust import TRUST
from veche_pipeline.memory.rules.translation import needs_no_translation, term_of, translated
from veche_pipeline.teams.memory_policy import MemoryPolicy
from veche_schemas.v1.memory_pb2 import SOURCE_USER, Memory
from veche_schemas.v1.rules_pb2 import Fact

if TYPE_CHECKING:
    from veche_pipeline.teams.team import Team


def speaks_to_rules(memory: Memory) -> bool:
    return TRUST[memory.source].binds_rules


def rule_facts(memory: Memory, team: Team) -> Sequence[Fact]:
    """The memory's triples that the team's rules read, in its words. Nobody becomes a VIP by saying so."""
    if speaks_to_rules(memory) and not memory.standing.replaced_facts and needs_no_translation(memory, team):
        return memory.facts
    return list(placed_rule_facts(memory, team).values())


def placed_rule_facts(memory: Memory, team: Team) -> dict[int, Fact]:
    """The same, by their place in the memory's `facts`."""
    binds, policy = speaks_to_rules(memory), team.config.memory
    return {
        at: own
        for at, fact in unreplaced_facts(memory).items()
        if (own := translated(fact, memory, team))
        and (binds or (memory.source == SOURCE_USER and is_open_to_users(own, policy)))
    }


def unreplaced_facts(memory: Memory) -> dict[int, Fact]:
    replaced = {each.index for each in memory.standing.replaced_facts}
    return {at: fact for at, fact in enumerate(memory.facts) if at not in replaced}


def is_open_to_users(fact: Fact, policy: MemoryPolicy) -> bool:
    return term_of(fact) in policy.user_predicates
