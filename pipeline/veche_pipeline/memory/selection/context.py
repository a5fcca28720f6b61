"""Fills the budget, and gives the reason for each memory that is in or nearly in."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from veche_pipeline.memory.selection.candidates import Permission
from veche_pipeline.memory.selection.ranking import ENTERING, NEAR, Scored
from veche_pipeline.memory.store.masking import as_read_with
from veche_pipeline.memory.store.records import expiry
from veche_pipeline.text import estimate_tokens
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_LIMIT
from veche_schemas.v1.memory_pb2 import REASON_BUDGET, REASON_CONSTRAINT, Context, Memory

# A memory that is this far behind the best in log odds shows a score of 1/e.
_SCORE_SCALE = 5


@dataclass(frozen=True, slots=True)
class Selection:
    context: Context
    # In the order of `context.included`. They are shared with the cache: copy one before changing it.
    memories: Sequence[Memory]


def assemble(
    constraints: Iterable[Memory],
    ranked: list[Scored],
    permission: Permission,
    *,
    limit: int,
    tokens: int,
    revision: int,
) -> Selection:
    """Raises Failure if the constraints alone exceed the tokens."""
    context = Context(revision=revision)
    memories = _enter_constraints(context, constraints, permission)
    if (room := tokens - sum(estimate_tokens(memory.text) for memory in memories)) < 0:
        raise Failure(
            ERROR_CODE_LIMIT,
            f"The {len(memories):,} constraints in this task's scope need {tokens - room:,} tokens, and the team's "
            f"memory.tokens is {tokens:,}. Retract some, or raise it.",
        )
    listed = {candidate.id for candidate in (*context.included, *context.excluded)}
    ranked = sorted((each for each in ranked if each.memory.id not in listed), key=lambda each: -each.score)
    beyond_budget = 0
    for each in ranked:
        memory, score = each.memory, round(math.exp((each.score - ranked[0].score) / _SCORE_SCALE), 4)
        if each.reason not in ENTERING:
            context.excluded.add(id=memory.id, score=score, reason=each.reason)
        elif len(memories) < limit and (size := estimate_tokens(memory.text)) <= room:
            context.included.add(id=memory.id, score=score, reason=each.reason)
            memories.append(as_read_with(permission.clearance, memory))
            room -= size
        elif (beyond_budget := beyond_budget + 1) <= NEAR:
            context.excluded.add(id=memory.id, score=score, reason=REASON_BUDGET)
    return Selection(context, memories)


def _enter_constraints(context: Context, constraints: Iterable[Memory], permission: Permission) -> list[Memory]:
    entered = []
    for memory in sorted(constraints, key=lambda memory: memory.id):
        if objection := permission.objection(memory, expiry(memory)):
            context.excluded.add(id=memory.id, score=1, reason=objection)
        else:
            context.included.add(id=memory.id, score=1, reason=REASON_CONSTRAINT)
            entered.append(as_read_with(permission.clearance, memory))
    return entered
