"""What a memory record says of itself."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from veche_pipeline.core.names import DEFAULT_NAME
from veche_schemas.v1.memory_pb2 import (
    KIND_EPISODE,
    MEMORY_STATUS_ACTIVE,
    MEMORY_STATUS_SUPERSEDED,
    SOURCE_MODEL,
    Memory,
    MemoryStatus,
)
from veche_schemas.v1.rules_pb2 import Fact

# How far a writer's clock may run ahead of ours.
_CLOCK_SKEW = timedelta(minutes=5)
REMEMBERED_PREFIX = "remembered-"


def is_task_episode(memory: Memory) -> bool:
    return memory.kind == KIND_EPISODE and memory.source == SOURCE_MODEL and bool(memory.task_id)


def is_remembered(memory: Memory) -> bool:
    """Whether a decision left it."""
    return memory.HasField("decision")


def is_row(memory: Memory) -> bool:
    """Whether it is a version of a row that an input keeps current."""
    return memory.HasField("row")


def is_only_for_rules(memory: Memory) -> bool:
    """Such a memory has no vector, enters no context and does not fade."""
    return is_remembered(memory) or is_row(memory)


def writing_team(memory: Memory) -> str:
    """The name of the team that it was written for."""
    return memory.team or DEFAULT_NAME


def owner_of(memory: Memory) -> str:
    """The user with whom it is exported and erased."""
    return memory.row.owner or memory.user or memory.decision.user


def status_of_text(memory: Memory) -> MemoryStatus.ValueType:
    """A memory stays active for the rules when only some of its triples are replaced, but its text is out of date."""
    is_outdated = memory.status == MEMORY_STATUS_ACTIVE and memory.standing.replaced_facts
    return MEMORY_STATUS_SUPERSEDED if is_outdated else memory.status


def expiry(memory: Memory) -> float:
    """In seconds since the epoch, or infinity."""
    return memory.expires_at.seconds + memory.expires_at.nanos / 1e9 if memory.HasField("expires_at") else float("inf")


def has_expired(memory: Memory, now: datetime) -> bool:
    return expiry(memory) <= now.timestamp()


def last_observed(memory: Memory) -> datetime:
    return memory.standing.last_observed_at.ToDatetime(UTC)


def is_dated_ahead(memory: Memory, now: datetime) -> bool:
    """Nothing has been observed in the future, so such a date is a slip, or tells of what is yet to come."""
    return last_observed(memory) > now + _CLOCK_SKEW


def observed_by(memory: Memory, now: datetime) -> datetime:
    """Its last observation, to order it among others. A date in the future counts as the time that it was written."""
    return memory.standing.confirmed_at.ToDatetime(UTC) if is_dated_ahead(memory, now) else last_observed(memory)


def individuals(facts: Sequence[Fact]) -> set[str]:
    names = set()
    for fact in facts:
        names.add(fact.subject)
        if fact.predicate != "a":
            names.add(fact.object)
    names.discard("")
    return names
