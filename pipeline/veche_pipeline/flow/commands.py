"""What a sender can do about a task after submitting it."""

from contextlib import suppress
from dataclasses import dataclass

from veche_pipeline.core.clock import Clock
from veche_pipeline.core.names import require_names
from veche_pipeline.core.tenant_batching import Locked
from veche_pipeline.flow.sweeping import end_from_outside
from veche_pipeline.learning.feedback import FeedbackRecorder
from veche_pipeline.ledger.tasks import Tasks
from veche_schemas.errors import Invalid
from veche_schemas.v1.envelope_pb2 import Outcome
from veche_schemas.v1.memory_pb2 import SOURCE_OPERATOR
from veche_schemas.v1.result_pb2 import STATUS_CANCELLED, Result
from veche_schemas.v1.task_command_pb2 import TaskCommand


@dataclass(frozen=True)
class TaskCommands:
    tasks: Tasks
    feedback: FeedbackRecorder
    clock: Clock

    async def execute(self, command: TaskCommand, *, actor: str = "") -> bool:
        """Safe to repeat. Returns whether anything changed, and raises Invalid for a malformed command."""
        require_names(command, "tenant", "task_id")
        match command.WhichOneof("action"):
            case "cancel":
                return await self._cancel(command.tenant, command.task_id, actor)
            case "feedback" if command.feedback.HasField("correct"):
                correct, source = command.feedback.correct, command.feedback.source or SOURCE_OPERATOR
                effect = await self.feedback.give(
                    command.tenant, command.task_id, correct=correct, source=source, actor=actor
                )
                return effect is not None and effect.is_new
            case "feedback":
                raise Invalid("is required", field="feedback.correct")
            case _:
                raise Invalid("is required", field="action")

    async def _cancel(self, tenant: str, task_id: str, actor: str) -> bool:
        cancelled = Result(tenant=tenant, task_id=task_id, status=STATUS_CANCELLED, answer="The task was cancelled.")
        # An unseen task has no user yet, so erasing that user would not find their name in its result.
        named = Result(cancelled_by=actor)
        named.MergeFrom(cancelled)
        # A waiting task's row is replaced as it starts, so an ending can miss it.
        while not await self.tasks.end_unseen(cancelled, now=self.clock()):
            if (task := await self.tasks.find(tenant, task_id)) and task.result is not None:
                return False
            with suppress(Locked):  # The next round waits for the erasure.
                if task and await end_from_outside(self.tasks, task, Outcome(result=named), self.clock()):
                    break
        return True
