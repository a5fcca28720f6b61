"""How the API reaches the roles: through Kafka, or by calling them."""

import asyncio
from typing import Protocol

from veche_schemas.v1.memory_command_pb2 import MemoryCommand, MemoryEvent
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.task_command_pb2 import TaskCommand
from veche_schemas.v1.task_pb2 import Task


class Transport(Protocol):
    async def send(self, task: Task, actor: str) -> asyncio.Future[Result | None]:
        """On return the task is durable, and goes on whatever becomes of the caller. Raises Failure if it is refused.

        The future is a hint to look at the ledger again, and spares that look if it holds the stored result. It raises
        Failure if intake rejects the task later.
        """

    async def command(self, command: TaskCommand, actor: str) -> None:
        """On return the command is durable. It may take effect later."""

    async def execute(self, command: MemoryCommand) -> MemoryEvent:
        """On return the command has taken effect, or the event says why not."""
