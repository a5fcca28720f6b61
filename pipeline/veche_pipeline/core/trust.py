"""How far each source of a memory or a document is trusted."""

from typing import NamedTuple

from veche_schemas.v1.memory_pb2 import (
    SOURCE_MODEL,
    SOURCE_OPERATOR,
    SOURCE_TOOL,
    SOURCE_UNSPECIFIED,
    SOURCE_USER,
    SOURCE_WEB,
    Source,
)


class Trust(NamedTuple):
    level: int  # In a conflict, the higher level wins.
    binds_rules: bool  # Whether the rules read all of its triples.
    confidence: float  # What a new memory from it starts with.


TRUST = {
    SOURCE_OPERATOR: Trust(2, binds_rules=True, confidence=1.0),
    SOURCE_TOOL: Trust(1, binds_rules=True, confidence=0.8),
    SOURCE_USER: Trust(1, binds_rules=False, confidence=0.8),
    SOURCE_WEB: Trust(0, binds_rules=False, confidence=0.5),
    SOURCE_MODEL: Trust(0, binds_rules=False, confidence=0.5),
    SOURCE_UNSPECIFIED: Trust(0, binds_rules=False, confidence=0.5),
}


def trust_level(source: Source.ValueType) -> int:
    return TRUST[source].level


def may_claim(speaker: Source.ValueType, source: Source.ValueType) -> bool:
    """A user cannot pass for a tool, although their levels are equal, because a tool's triples reach the rules."""
    claimed, own = TRUST.get(source, TRUST[SOURCE_UNSPECIFIED]), TRUST[speaker]
    return claimed.level <= own.level and claimed.binds_rules <= own.binds_rules
