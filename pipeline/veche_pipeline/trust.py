"""What a caller may claim. A tenant's own topics and an API key both come down to a Caller."""

from dataclasses import dataclass

from veche_schemas.enums import short_names
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_FORBIDDEN
from veche_schemas.v1.memory_command_pb2 import MemoryCommand
from veche_schemas.v1.memory_pb2 import SOURCE_MODEL, SOURCE_OPERATOR, SOURCE_TOOL, SOURCE_USER, SOURCE_WEB, Source
from veche_schemas.v1.task_pb2 import Task

# A tool's facts reach the rules and a user's do not, so a caller who may only speak as a user cannot claim to be a tool.
_STANDING = {SOURCE_OPERATOR: 3, SOURCE_TOOL: 2, SOURCE_USER: 1, SOURCE_WEB: 0, SOURCE_MODEL: 0}
_FOR_OPERATORS = ("approve", "retract", "correct", "revert")


@dataclass(frozen=True)
class Caller:
    tenant: str
    highest_source: Source.ValueType = SOURCE_USER
    may_assert_facts: bool = False

    def admit_task(self, task: Task) -> None:
        """Binds the task to the caller's tenant, whatever it says. Raises Failure if it claims too much."""
        task.tenant = self.tenant
        if task.facts and not self.may_assert_facts:
            raise Failure(ERROR_CODE_FORBIDDEN, "This caller may not assert facts.", field="facts")
        for n, document in enumerate(task.documents):
            self._check_source(document.source, f"documents[{n}].source")

    def admit_command(self, command: MemoryCommand) -> None:
        """Binds the command to the caller's tenant, whatever it says. Raises Failure if it claims too much."""
        command.tenant = self.tenant
        action = command.WhichOneof("action")
        if action in _FOR_OPERATORS and self.highest_source != SOURCE_OPERATOR:
            raise Failure(ERROR_CODE_FORBIDDEN, "Only a caller who speaks as an operator may do this.", field=action)
        for n, memory in enumerate(command.add.memories):
            memory.tenant = self.tenant
            self._check_source(memory.source, f"add.memories[{n}].source")

    def _check_source(self, source: Source.ValueType, field: str) -> None:
        if _STANDING.get(source, 0) > _STANDING[self.highest_source]:
            highest = short_names(Source.DESCRIPTOR)[self.highest_source]
            raise Failure(ERROR_CODE_FORBIDDEN, f"This caller may claim no source above {highest}.", field=field)
