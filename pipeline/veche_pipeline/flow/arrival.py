"""A task as it reaches intake, and turning it away."""

from datetime import datetime
from typing import NamedTuple

from veche_pipeline.flow.dispatch import Dispatch
from veche_pipeline.steps import observing, outcomes
from veche_pipeline.teams.team import Team
from veche_schemas.topics import digest
from veche_schemas.v1.error_pb2 import Error
from veche_schemas.v1.return_address_pb2 import ReturnAddress
from veche_schemas.v1.task_pb2 import Task


class Arrival(NamedTuple):
    task: Task
    sent_at: datetime
    actor: str = ""
    address: ReturnAddress | None = None
    # The stored version whose input made the task. No other may decide it, as it may expect other facts.
    team: Team | None = None
    # For a task that has waited, whose secrets are gone: the digest of what was sent.
    waited_as: bytes = b""

    @property
    def digest(self) -> bytes:
        return self.waited_as or digest(self.task)


def reject(task: Task, error: Error, address: ReturnAddress | None = None, *, content: bytes = b"") -> Dispatch:
    """A rejection is not stored and is not the task's result, so the sender may correct the task and keep its id."""
    result = outcomes.rejection(task, error)
    observing.task_rejected()
    about = result.tenant, result.task_id, task.reply_topic, content or digest(task)
    return Dispatch(*about, result=result.SerializeToString(), return_address=address, rejected=True)
