"""Fills the budget, and gives the reason for each memory that is in or nearly in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from veche_pipeline.memory.selection.candidates import Permission
from veche_pipeline.memory.selection.ranking import Ranking
from veche_pipeline.memory.write_policy import expiry
from veche_pipeline.text import estimate_tokens
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_LIMIT
from veche_schemas.v1.memory_pb2 import (
    KIND_CONSTRAINT,
    REASON_BUDGET,
    REASON_CONSTRAINT,
    REASON_IRRELEVANT,
    REASON_RELEVANT,
    Context,
    Memory,
)

_NEAR = 10


@dataclass(frozen=True, slots=True)
class Selection:
    context: Context
    # In the order of `context.included`. They are shared with the cache: copy one before changing it.
    memories: Sequence[Memory]


def assemble(
    constraints: Sequence[Memory],
    ranking: Ranking | None,
    permission: Permission,
    *,
    limit: int,
    tokens: int,
    revision: int,
) -> Selection:
    context = Context(revision=revision)
    memories = list(constraints)
    for memory in constraints:
        context.included.add(id=memory.id, score=1, reason=REASON_CONSTRAINT)
    room = tokens - sum(estimate_tokens(memory.text) for memory in constraints)
    if room < 0:
        raise Failure(ERROR_CODE_LIMIT, "The constraints do not fit.")
    for at in np.argsort(-ranking.scores).tolist()[: limit + 2 * _NEAR] if ranking else ():
        assert ranking
        memory = ranking.candidates.memories[at]
        reason = permission.objection(memory, expiry(memory))
        if memory.kind == KIND_CONSTRAINT and not reason:
            continue
        if not reason and not ranking.relevant[at]:
            reason = REASON_IRRELEVANT
        if not reason and (len(memories) >= limit or estimate_tokens(memory.text) > room):
            reason = REASON_BUDGET
        if reason:
            context.excluded.add(id=memory.id, score=ranking.scores[at], reason=reason)
        else:
            context.included.add(id=memory.id, score=ranking.scores[at], reason=REASON_RELEVANT)
            memories.append(memory)
            room -= estimate_tokens(memory.text)
    return Selection(context, memories)
