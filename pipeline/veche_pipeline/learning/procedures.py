"""Which plan has earned reuse, from the latest plans for questions of one form."""

from collections.abc import Sequence
from typing import NamedTuple

from veche_schemas.v1.learning_pb2 import Procedure
from veche_schemas.v1.task_pb2 import Task

# Once the planner's own use of a plan has left this window, it is asked again. So it may find a better one.
WINDOW = 48
_SPARE_CREDIT = _COST_OF_A_FAILURE = 2
_SEVERAL_USERS = 3


class PlanUse(NamedTuple):
    task_id: str
    plan: bytes
    good: bool
    team_version: str
    reused: bool
    user: str
    session: str


class ProvenProcedure(NamedTuple):
    procedure: Procedure
    # The latest task for which the planner's model wrote it.
    author: str


def proven(uses: Sequence[PlanUse], task: Task, *, team_version: str, passes: int) -> ProvenProcedure | None:
    """`uses` are oldest first. Of several plans, the one with the most credit wins, and then the newest."""
    plans = {plan: Procedure.FromString(plan) for plan in {use.plan for use in uses}}
    wordings = {plan: tuple(part.template for part in procedure.parts) for plan, procedure in plans.items()}
    by_wording: dict[tuple[str, ...], list[PlanUse]] = {}
    for use in uses:
        by_wording.setdefault(wordings[use.plan], []).append(use)
    best, most = None, passes
    for same in by_wording.values():
        written = [use for use in same if use.good and not use.reused]
        if not written or (credit := _credit(same, team_version, passes)) < most:
            continue
        if plans[written[-1].plan].adds_words:
            written = _open_to(task, written)
        if written:
            best, most = ProvenProcedure(plans[written[-1].plan], written[-1].task_id), credit
    return best


def _credit(uses: Sequence[PlanUse], team_version: str, passes: int) -> int:
    """Under another version of the team a plan is in review: the planner must write it again, and it must pass."""
    credit = 0
    for use in uses:
        ceiling = passes + _SPARE_CREDIT if use.team_version == team_version else passes - 1
        credit = min(credit + 1, ceiling) if use.good else max(credit - _COST_OF_A_FAILURE, 0)
    return credit


def _open_to(task: Task, written: list[PlanUse]) -> list[PlanUse]:
    """A planner's own words may repeat a user's text. They cross to another only if written for several users apart."""
    if len({use.user for use in written} - {""}) >= _SEVERAL_USERS:
        return written
    return [use for use in written if (use.user, use.session) == (task.user, task.session)]
