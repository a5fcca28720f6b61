"""Which past decisions a candidate team would change."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from google.protobuf.json_format import MessageToDict

from veche_pipeline.core.release import this_release
from veche_pipeline.sandbox.recording import Unanswered
from veche_pipeline.sandbox.replay import Replayer, obstacle_to
from veche_pipeline.sandbox.reuse import Outside
from veche_pipeline.teams.team import Team
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.rules_pb2 import Conclusion
from veche_schemas.v1.trace_pb2 import Trace


@dataclass(frozen=True)
class ChangedDecision:
    before: Result
    after: Result
    # The parts of the decision that differ: status, conclusions, violations, escalations, output or claims.
    aspects: Sequence[str]
    # What the candidate read anew. Whoever stores `after` owes these memories their erasure.
    memory_ids: Set[str]


class Skipped(Enum):
    """Why a task could not be compared. Each value ends the sentence "They were skipped, since ..."."""

    UNDECIDED = "no role decided them or they were erased"
    BLURRED = "an erased memory makes them differ under their own team too"
    UNANSWERED = "they need new replies from a model or a tool"
    UNFINISHED = "the candidate did not finish them"


class _Decision(NamedTuple):
    """What was decided, apart from how it was worded or proven."""

    status: object
    conclusions: object
    violations: object
    escalations: object
    output: object
    claims: object


async def compare(
    replayer: Replayer, trace: Trace, candidate: Team, *, may_call: Outside = Outside.ALL
) -> ChangedDecision | Skipped | None:
    """None if the decision stays."""
    if obstacle_to(trace):
        return Skipped.UNDECIDED
    try:
        change = await what_if(replayer, trace, candidate, may_call=may_call)
    except Unanswered:
        return Skipped.UNANSWERED
    return Skipped.BLURRED if change and await replayer.is_blurred(trace) else change


async def what_if(
    replayer: Replayer, trace: Trace, candidate: Team, *, may_call: Outside = Outside.ALL
) -> ChangedDecision | None:
    """None if the decision stays. Raises Unanswered as `Replayer.under` does."""
    after, read = await replayer.under(candidate, trace, may_call=may_call)
    # Otherwise all that a new release words differently would be put down to the candidate.
    was = trace.result if trace.brief.release == this_release() else await replayer.as_it_was(trace)
    pairs = zip(_Decision._fields, _decision(was), _decision(after), strict=True)
    aspects = [name for name, one, other in pairs if one != other]
    return ChangedDecision(was, after, aspects, read) if aspects else None


def _decision(result: Result) -> _Decision:
    return _Decision(
        status=(result.status, result.error.code),
        conclusions=[*map(_found, result.conclusions)],
        violations={(violation.subject, violation.reason) for violation in result.violations},
        escalations={(escalation.subject, escalation.reason) for escalation in result.escalations},
        output={name: value for name, value in MessageToDict(result.output).items() if value is not None},
        claims={claim.text for claim in result.claims},
    )


def _found(conclusion: Conclusion) -> object:
    return conclusion.truth, {frozenset(answer.bindings.items()) for answer in conclusion.answers}
