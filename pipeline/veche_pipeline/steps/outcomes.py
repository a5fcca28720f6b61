"""Completing what a role returns: the addresses of its envelopes, and the fields that every result has."""

from collections.abc import Iterable

from veche_pipeline.core.names import LONGEST_NAME
from veche_pipeline.steps import observing
from veche_schemas.v1.envelope_pb2 import Brief, Outcome
from veche_schemas.v1.error_pb2 import ERROR_CODE_DEADLINE, ERROR_CODE_INTERNAL, Error
from veche_schemas.v1.result_pb2 import STATUS_ESCALATED, STATUS_FAILED, STATUS_INVALID, Result, Usage
from veche_schemas.v1.task_pb2 import ROUTE_RULES, Task


def failed(error: Error) -> Outcome:
    return Outcome(result=Result(status=STATUS_FAILED, error=error))


def rejection(task: Task, error: Error) -> Result:
    return Result(task_id=task.id[:LONGEST_NAME], tenant=task.tenant[:LONGEST_NAME], status=STATUS_INVALID, error=error)


def crash(role: str, tenant: str, task_id: str, error: Exception) -> tuple[Error, str]:
    """Logs a fault of ours. Returns what the sender is told, and the dead letter's cause, which may quote the task."""
    observing.step_crashed(role, tenant, task_id, error)
    kind = type(error).__name__
    return Error(code=ERROR_CODE_INTERNAL, message=f"The {role} step failed with {kind}."), f"{kind}: {error}"


def overdue(cause: str = "") -> Outcome:
    message = f"The task's deadline passed before the team had an answer. {cause}".rstrip()
    error = Error(code=ERROR_CODE_DEADLINE, message=message)
    return Outcome(result=Result(status=STATUS_ESCALATED, answer=error.message, error=error))


def address(outcome: Outcome, brief: Brief, *, sender: str, traceparent: str, without_model: bool = False) -> None:
    task = brief.task
    for envelope in outcome.envelopes:
        envelope.tenant, envelope.task_id, envelope.sender = task.tenant, task.id, sender
        envelope.traceparent, envelope.without_model = traceparent, without_model
        envelope.deadline.CopyFrom(brief.deadline)
    if outcome.HasField("critique"):
        outcome.critique.tenant, outcome.critique.task_id = task.tenant, task.id


def take_result(outcome: Outcome, brief: Brief, earlier: Iterable[Outcome]) -> Result | None:
    """Moves the result out of the outcome, since the task's row stores it, and completes it."""
    if not outcome.HasField("result"):
        return None
    result = outcome.result
    outcome.ClearField("result")
    result.tenant, result.task_id, result.team_version = brief.task.tenant, brief.task.id, brief.team_version
    result.team, result.route, result.route_reason = brief.team, brief.route, brief.route_reason
    if brief.task.HasField("origin"):
        result.origin.CopyFrom(brief.task.origin)
    if brief.route != ROUTE_RULES:
        result.context.CopyFrom(brief.context)
    steps = [*earlier, outcome]
    result.usage.CopyFrom(_total([step.usage for step in steps]) if steps[1:] else outcome.usage)
    if caveats := {caveat for step in steps for caveat in step.caveats}:
        # Sorted, since parallel steps end in any order and a replay must give the same result.
        result.caveats.extend(sorted(caveats.difference(result.caveats)))
    return result


def _total(usages: list[Usage]) -> Usage:
    return Usage(
        model_calls=sum(usage.model_calls for usage in usages),
        input_tokens=sum(usage.input_tokens for usage in usages),
        output_tokens=sum(usage.output_tokens for usage in usages),
        cost=sum(usage.cost for usage in usages),
        estimated=any(usage.estimated for usage in usages),
    )
