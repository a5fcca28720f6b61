"""The memory commands that a task must come after."""

from veche_pipeline.memory.store.answers import CommandAnswers
from veche_schemas.enums import short_name
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_PRECONDITION
from veche_schemas.v1.memory_command_pb2 import MemoryEvent
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_REFUSED
from veche_schemas.v1.task_pb2 import Task


async def require_commands(answers: CommandAnswers, task: Task) -> None:
    """Raises Failure unless each has taken effect. Whatever reads memory afterwards sees them."""
    events = await answers.of(task.tenant, task.after)
    for n, name in enumerate(task.after):
        if fault := _fault(events.get(name)):
            message = f"The task was not decided, because the memory command {name} {fault}."
            raise Failure(ERROR_CODE_PRECONDITION, message, field=f"after[{n}]")


def _fault(event: MemoryEvent | None) -> str:
    """The command's own error can quote what was sent, perhaps by another user, so only its kind is told."""
    if event is None:
        return "did not arrive in time, was not allowed, or is older than retention"
    if event.HasField("error"):
        return f"failed as {short_name(event.error, 'code')}. Its MemoryEvent says why"
    if any(each.HasField("error") or each.status == MEMORY_STATUS_REFUSED for each in event.receipts):
        return "had a memory refused. Its MemoryEvent says why"
    return ""
