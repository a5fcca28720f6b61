"""Which past decisions a candidate team would change."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from google.protobuf.json_format import MessageToDict

from veche_pipeline.core.release import this_release
from veche_pipeline.sandbox.replay import Replayer, Run
from veche_pipeline.teams.output import output_asks
from veche_pipeline.teams.team import Team
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.rules_pb2 import Conclusion
from veche_schemas.v1.task_pb2 import Task
from veche_schemas.v1.trace_pb2 import Trace


@dataclass(frozen=True)
class ChangedDecision:
    # Among the conclusions of each are those behind its typed output, so that both proofs are there.
    before: Result
    after: Result
    # The parts of the decision that differ: status, conclusions, violations, output or claims.
    aspects: Sequence[str]


class _Decision(NamedTuple):
    """What was decided, apart from how it was worded or proven."""

    status: object
    conclusions: object
    violations: object
    output: object
    claims: object


async def what_if(replayer: Replayer, trace: Trace, candidate: Team) -> ChangedDecision | None:
    """None if the decision stays. Raises Unanswered when the candidate needs a model, and there is none."""
    after = await replayer.under(candidate, trace)
    # Otherwise all that a new release words differently would be put down to the candidate.
    was = trace.result if trace.brief.release == this_release() else (await replayer.as_it_was(trace)).result
    pairs = zip(_Decision._fields, _decision(was), _decision(after.result), strict=True)
    if not (aspects := [name for name, one, other in pairs if one != other]):
        return None
    task, team = trace.brief.task, await replayer.teams.get(trace.brief.team_version)
    before = Run(was, (await replayer.as_it_was(trace)).conclusions if team.config.output else {})
    return ChangedDecision(_with_all_proofs(before, team, task), _with_all_proofs(after, candidate, task), aspects)


def _decision(result: Result) -> _Decision:
    return _Decision(
        status=(result.status, result.error.code),
        conclusions=[*map(_found, result.conclusions)],
        violations={(violation.subject, violation.reason) for violation in result.violations},
        output={name: value for name, value in MessageToDict(result.output).items() if value is not None},
        claims={claim.text for claim in result.claims},
    )


def _found(conclusion: Conclusion) -> object:
    return conclusion.truth, {frozenset(answer.bindings.items()) for answer in conclusion.answers}


def _with_all_proofs(run: Run, team: Team, task: Task) -> Result:
    result = Result()
    result.CopyFrom(run.result)
    result.conclusions.extend(_behind_output(run, team, task))
    return result


def _behind_output(run: Run, team: Team, task: Task) -> Iterator[Conclusion]:
    for ask in output_asks(team.config.output):
        if ask in run.conclusions and ask not in task.ask and run.conclusions[ask].answers:
            yield run.conclusions[ask]
