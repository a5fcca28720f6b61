"""Which of a memory's triples the rules read."""

from collections.abc import Sequence

from veche_pipeline.core.trust import TRUST
from veche_pipeline.teams.memory_policy import MemoryPolicy
from veche_schemas.v1.memory_pb2 import SOURCE_USER, Memory
from veche_schemas.v1.rules_pb2 import Fact


def speaks_to_rules(memory: Memory) -> bool:
    return TRUST[memory.source].binds_rules


def rule_facts(memory: Memory, policy: MemoryPolicy) -> Sequence[Fact]:
    """The memory's triples that the rules read. Nobody becomes a VIP by saying so."""
    if speaks_to_rules(memory) and not memory.standing.replaced_facts:
        return memory.facts
    return list(placed_rule_facts(memory, policy).values())


def placed_rule_facts(memory: Memory, policy: MemoryPolicy) -> dict[int, Fact]:
    """The same, by their place in the memory's `facts`."""
    replaced, binds = {each.index for each in memory.standing.replaced_facts}, speaks_to_rules(memory)
    return {
        at: fact
        for at, fact in enumerate(memory.facts)
        if at not in replaced and (binds or (memory.source == SOURCE_USER and is_open_to_users(fact, policy)))
    }


def is_open_to_users(fact: Fact, policy: MemoryPolicy) -> bool:
    return (fact.object if fact.predicate == "a" else fact.predicate) in policy.user_predicates
