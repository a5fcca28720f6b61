"""What a memory record says of itself."""

from collections.abc import Sequence
from datetime import UTC, datetime

from veche_schemas.v1.memory_pb2 import KIND_EPISODE, SOURCE_MODEL, Memory
from veche_schemas.v1.rules_pb2 import Fact


def is_task_episode(memory: Memory) -> bool:
    return memory.kind == KIND_EPISODE and memory.source == SOURCE_MODEL and bool(memory.task_id)


def expiry(memory: Memory) -> float:
    """In seconds since the epoch, or infinity."""
    return memory.expires_at.seconds + memory.expires_at.nanos / 1e9 if memory.HasField("expires_at") else float("inf")


def last_observed(memory: Memory) -> datetime:
    return memory.standing.last_observed_at.ToDatetime(UTC)


def individuals(facts: Sequence[Fact]) -> set[str]:
    related = {fact.object for fact in facts if fact.predicate != "a"}
    return ({fact.subject for fact in facts} | related) - {""}
