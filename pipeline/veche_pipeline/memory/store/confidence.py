"""How sure we are of a memory: from its source, its writer's record, confirmations, feedback and age."""

from datetime import UTC, datetime
from urllib.parse import urlsplit

from veche_pipeline.core.trust import TRUST
from veche_pipeline.memory.store.scopes import digest
from veche_pipeline.teams.memory_policy import MemoryPolicy
from veche_schemas.v1.memory_pb2 import (
    SOURCE_OPERATOR,
    SOURCE_TOOL,
    SOURCE_USER,
    SOURCE_WEB,
    Kind,
    Memory,
)

DAY_SECONDS = 86_400
# A newcomer counts as having written this many good memories, so that one mistake does not silence them.
_GOODWILL = 4
_FEEDBACK_STEP = 0.2


def writer_of(memory: Memory) -> str:
    """A digest of who stands behind the memory. Two memories confirm each other only if their writers differ."""
    if memory.source == SOURCE_WEB:
        name = _site(memory.source_ref)
    elif memory.source == SOURCE_TOOL:
        name = memory.author or _site(memory.source_ref)
    elif memory.source == SOURCE_USER:
        name = memory.user or memory.author
    else:
        name = memory.author if memory.source == SOURCE_OPERATOR else ""
    return digest(memory.tenant, str(memory.source), name).hex()[:16]


def initial(memory: Memory, *, written: int = 0, wrong: int = 0) -> float:
    record = max(0.0, 1 - wrong / (written + _GOODWILL))
    return TRUST[memory.source].confidence * record * (memory.certainty if memory.HasField("certainty") else 1)


def half_lives(policy: MemoryPolicy) -> dict[int, float]:
    """In seconds, by kind."""
    return {Kind.Value(f"KIND_{kind.upper()}"): days * DAY_SECONDS for kind, days in policy.half_life_days.items()}


def current(memory: Memory, policy: MemoryPolicy, now: datetime) -> float:
    half_life = half_lives(policy).get(memory.kind)
    age = max(0.0, (now - memory.standing.confirmed_at.ToDatetime(UTC)).total_seconds())
    return memory.standing.confidence * (float(0.5 ** (age / half_life)) if half_life else 1)


def confirmed(confidence: float, by: float) -> float:
    """Both would have to be wrong."""
    return 1 - (1 - confidence) * (1 - by)


def after_feedback(confidence: float, *, helpful: bool) -> float:
    return confidence + _FEEDBACK_STEP * (helpful - confidence)


def _site(reference: str) -> str:
    """The host of a link, or the first part of a reference such as "crm/41"."""
    try:
        return urlsplit(reference).hostname or reference.partition("/")[0]
    except ValueError:
        return reference
