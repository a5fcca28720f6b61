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
    if speaks_to_rules(memory):
        return memory.facts
    return [fact for fact in memory.facts if is_open_to_users(fact, policy)] if memory.source == SOURCE_USER else ()


def is_open_to_users(fact: Fact, policy: MemoryPolicy) -> bool:
    return (fact.object if fact.predicate == "a" else fact.predicate) in policy.user_predicates
