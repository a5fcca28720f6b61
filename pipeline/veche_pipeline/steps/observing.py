"""Metrics and logs of what the roles did, kept out of the roles."""

import traceback
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import structlog

from veche_pipeline.core import metrics
from veche_pipeline.core.clock import time_in
from veche_pipeline.core.names import DEFAULT_NAME
from veche_schemas.enums import short_name
from veche_schemas.v1.envelope_pb2 import Brief, Envelope, Outcome
from veche_schemas.v1.result_pb2 import Result

log = structlog.get_logger()


@cache
def _series(metric: Any, *labels: str) -> Any:
    """Finding it takes longer than counting on it."""
    return metric.labels(*labels)


def step_done(role: str, seconds: float) -> None:
    _series(metrics.STEPS, role, "done").inc()
    _series(metrics.STEP_SECONDS, role).observe(seconds)


def step_repeated(role: str) -> None:
    metrics.STEPS.labels(role, "repeated").inc()


def step_taken_over(envelope: Envelope, attempt: int) -> None:
    metrics.STEPS.labels(envelope.receiver, "retried").inc()
    log.info(
        "taking over a step", role=envelope.receiver, tenant=envelope.tenant, task=envelope.task_id, attempt=attempt
    )


def step_crashed(role: str, tenant: str, task_id: str, error: Exception) -> None:
    """The log gets the error's type and place. Its message can quote the task, so that goes to the dead letter."""
    metrics.STEPS.labels(role, "failed").inc()
    frames = [f"{Path(at.filename).name}:{at.lineno} {at.name}" for at in traceback.extract_tb(error.__traceback__)]
    log.error("a step crashed", role=role, tenant=tenant, task=task_id, error=type(error).__name__, frames=frames)


def outcome_stored(envelope: Envelope, outcome: Outcome) -> None:
    for memory, receipt in zip(envelope.remembrance.memories, outcome.receipts, strict=False):
        metrics.WRITEBACKS.labels(short_name(memory, "kind"), short_name(receipt, "status")).inc()


def task_ended(result: Result, brief: Brief, now: datetime) -> None:
    route, status = short_name(result, "route"), short_name(result, "status")
    # A brief is made only for a team in force, so no task can invent a label.
    team = brief.team or DEFAULT_NAME
    _series(metrics.TASKS, route, status, team).inc()
    if brief.HasField("sent_at"):
        _series(metrics.TASK_SECONDS, route, team).observe((now - time_in(brief.sent_at)).total_seconds())
    for gate in result.gates:
        metrics.GATES.labels(gate.name, "passed" if gate.passed else "failed").inc()


def task_rejected() -> None:
    metrics.TASKS.labels("unspecified", "invalid", "").inc()
