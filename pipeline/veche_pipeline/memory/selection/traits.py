"""What ranking needs to know of a memory, whatever the question, as a row of numbers."""

import math

from veche_pipeline.memory.write_policy import expiry
from veche_pipeline.text import estimate_tokens
from veche_schemas.v1.memory_pb2 import Memory

TRAITS = POSITION, STATUS, SENSITIVITY, KIND, EXPIRES, OBSERVED, CONFIRMED, CONFIDENCE, TOKENS, LENGTH = range(10)


def traits_of(memory: Memory, position: int, terms: int) -> tuple[float, ...]:
    return (
        position,
        memory.status,
        memory.sensitivity,
        memory.kind,
        expiry(memory),
        memory.standing.last_observed_at.seconds,
        memory.standing.confirmed_at.seconds,
        memory.standing.confidence,
        estimate_tokens(memory.text),
        math.log1p(terms),
    )
