"""What one finished task teaches. It is read off the task's outcomes, so a repeat gives the same."""

from collections.abc import Sequence
from typing import NamedTuple

from veche_schemas.v1.critique_pb2 import CONCERN_COVERAGE
from veche_schemas.v1.envelope_pb2 import Brief, Envelope, Outcome
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED, Result


class Lesson(NamedTuple):
    """The table `lessons` says what each field means."""

    tenant: str
    task_id: str
    type: str
    team_version: str
    passed: bool
    finishers: list[str]
    failed: list[str]
    path: list[str]
    cited: list[str]
    cited_by: list[str]
    model_calls: int
    cost: float
    form: bytes | None
    plan: bytes | None
    reused: bool


def lesson_of(brief: Brief, outcomes: Sequence[Outcome], result: Result) -> Lesson:
    sent = [envelope for outcome in outcomes for envelope in outcome.envelopes]
    tries: dict[int, list[str]] = {}
    # A part with no question only ran inspectors, which says nothing of how well its agent answers.
    for assignment in (envelope.assignment for envelope in sent if envelope.assignment.question):
        tries.setdefault(assignment.part, []).append(assignment.agent)
    passed = result.status == STATUS_ANSWERED
    uncovered = _uncovered(sent) if passed else set()
    finishers, failed = [], []
    for part, agents in tries.items():
        failed += [agent for agent in dict.fromkeys(agents) if agent != agents[-1] or part in uncovered]
        finishers += agents[-1:] * (part not in uncovered)
    for outcome in outcomes:
        failed += outcome.consulted[:-1]
        finishers += outcome.consulted[-1:]
    citations = sorted(
        {(id_, each.finding.agent) for each in sent if each.HasField("finding") for id_ in each.memory_ids}
    )
    planning = next((outcome for outcome in outcomes if outcome.HasField("procedure")), None)
    return Lesson(
        tenant=brief.task.tenant,
        task_id=brief.task.id,
        type=brief.task.type,
        team_version=brief.team_version,
        passed=passed,
        finishers=finishers,
        failed=failed,
        path=[agent for agents in tries.values() for agent in dict.fromkeys(agents)],
        cited=[id_ for id_, _ in citations],
        cited_by=[agent for _, agent in citations],
        model_calls=result.usage.model_calls,
        cost=result.usage.cost,
        form=planning.procedure.form if planning else None,
        plan=planning.procedure.SerializeToString() if planning else None,
        reused=planning is not None and not planning.consulted,
    )


def _uncovered(sent: Sequence[Envelope]) -> set[int]:
    """The parts that the last critique left without an answer."""
    objections = (objection for envelope in sent for objection in envelope.critique.objections)
    return {objection.part for objection in objections if objection.concern == CONCERN_COVERAGE}
