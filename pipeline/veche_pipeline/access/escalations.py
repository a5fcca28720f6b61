"""What each case in the queue of escalations waits for."""

from veche_pipeline.access.refusals import NotFound
from veche_pipeline.access.tasks import TaskAccess, TaskHandle
from veche_pipeline.core.callers import Caller, Forbidden
from veche_schemas.v1.api_pb2 import TaskPage
from veche_schemas.v1.result_pb2 import RESOLUTION_OPEN, Result

_MOST_REASONS = 5
_SHOWN_CHARACTERS = 400


async def add_reasons(page: TaskPage, tasks: TaskAccess, caller: Caller) -> TaskPage:
    """A reason can quote memory, so it takes the clearance that the result does. One result is held at a time."""
    for summary in page.tasks:
        try:
            result = await tasks.result(TaskHandle(caller, summary.task_id))
        except (Forbidden, NotFound):  # The case stays in the list, so that it is not overlooked.
            continue
        summary.waits_for.extend(waits_for(result))
    return page


def waits_for(result: Result) -> list[str]:
    """The first reasons for an escalation, each cut to fit a list."""
    return [_shortened(reason) for reason in _reasons(result)[:_MOST_REASONS]]


def _reasons(result: Result) -> list[str]:
    by_rules = [found.reason for found in result.escalations]
    disputes = [
        "A ruling between " + " and ".join(f"“{claim.text}”" for claim in conflict.claims)
        for conflict in result.conflicts
        if conflict.resolution == RESOLUTION_OPEN
    ]
    return [*dict.fromkeys([*by_rules, *disputes])] or [result.answer]


def _shortened(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1] + "…"
