"""The two ways from the API to the roles."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from veche_consumers.api.background import Background
from veche_consumers.api.problems import log_fault
from veche_consumers.embedded import Runner
from veche_consumers.runtime import Runtime
from veche_pipeline.access.queued import QueuedTasks
from veche_pipeline.access.refusals import IdTaken
from veche_pipeline.access.sql import SQL
from veche_pipeline.flow.arrival import Arrival
from veche_pipeline.flow.dispatch import Dispatch
from veche_pipeline.roles.following.case import followed_in, team_named_by
from veche_schemas.client import Client
from veche_schemas.errors import CannotStart, Failure
from veche_schemas.v1.memory_command_pb2 import MemoryCommand, MemoryEvent
from veche_schemas.v1.result_pb2 import STATUS_INVALID, Result
from veche_schemas.v1.task_command_pb2 import TaskCommand
from veche_schemas.v1.task_pb2 import Task

# How long a request waits for Kafka to take a message, for intake, or for the answer to a memory command.
TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class EmbeddedTransport:
    """Runs the roles in this process, and does what a worker does between messages."""

    runtime: Runtime
    background: Background
    queued: QueuedTasks

    async def send(self, task: Task, actor: str) -> asyncio.Future[Result | None]:
        async def run(accepted: Callable[[], None]) -> Result | None:
            dispatch = await self.runtime.admitter.admit(Arrival(task, self.runtime.clock(), actor))
            result = Result.FromString(dispatch.result or b"")
            _raise_if_rejected(result)
            if not (dispatch.result or dispatch.envelopes):
                with suppress(IdTaken):  # It waits. If it is rejected as it starts, this record tells its caller.
                    await self.queued.add(task)
            accepted()
            await Runner(self.runtime).carry(dispatch)
            return result if dispatch.result else None

        return await _once_durable(self.background, task.tenant, run)

    async def command(self, command: TaskCommand, actor: str) -> None:
        await self.runtime.commands.execute(command, actor=actor)

    async def execute(self, command: MemoryCommand) -> MemoryEvent:
        commands, team = self.runtime.memory.commands, await self.runtime.teams.current()
        work = commands.execute(command, team=team, sent_at=self.runtime.clock())
        return await asyncio.shield(self.background.start(command.tenant, work))

    async def resume(self) -> None:
        """Has the first sweep take up the tasks that the last run left, before their deadlines pass."""
        await self._require_own_database()
        await self.runtime.pool.execute(SQL["make_due"], self.runtime.clock())
        await self.runtime.starter.look()

    async def start_waiting_tasks(self) -> None:
        """Runs until it is cancelled."""
        await self.runtime.starter.run(self._carry_later, log_fault)

    async def do_chores(self) -> None:
        await self._require_own_database()
        outbox = self.runtime.memory.outbox
        await self.runtime.sweeper.sweep(self._carry_later)
        while (batch := await outbox.unpublished()).events:
            await outbox.published(batch)
        await self.queued.prune(self.runtime.sweeper.retention)

    async def maintain_memory(self) -> None:
        await self._require_own_database()
        await self.runtime.memory.maintenance.run(await self.runtime.teams.current())
        await self.runtime.learning_upkeep.run()

    async def _require_own_database(self) -> None:
        """These chores would take the workers' waiting results and events, and publish none of them."""
        if prefix := await self.runtime.pool.fetchval(SQL["served_prefix"]):
            raise CannotStart(
                f"VECHE_KAFKA is not set, but this database serves the Kafka prefix {prefix}. Set it here too. "
                "To leave Kafka for good, stop the workers and empty the table `deployment`."
            )

    async def _carry_later(self, dispatch: Dispatch) -> None:
        # A slow task must not keep the sweeper from the deadlines of the others.
        self.background.start(dispatch.tenant, Runner(self.runtime).carry(dispatch))


@dataclass(frozen=True)
class KafkaTransport:
    runtime: Runtime
    background: Background
    client: Client
    queued: QueuedTasks

    async def send(self, task: Task, actor: str) -> asyncio.Future[Result | None]:
        async def run(accepted: Callable[[], None]) -> None:
            await self.queued.add(task)
            try:
                if task.reply_topic:
                    # A ruling's result goes where the first one went, and this client does not listen there.
                    await self.client.send(task, seconds=TIMEOUT_SECONDS, headers=headers)
                    accepted()
                    return
                # A task that is still on the topic when the client stops waiting stays on record as queued.
                with suppress(TimeoutError):
                    _raise_if_rejected(await self.client.submit(task, headers=headers, sent=accepted))
                    await self.queued.remove(task)
            except Failure as failure:
                await self.queued.reject(task, failure.error)
                raise

        # So that a caller who does not wait for intake hears of a misspelt name all the same.
        followed = await followed_in(self.runtime.tasks, task) if task.follows else None
        ontology = (await self.runtime.teams.current(team_named_by(task, followed))).ontology
        ontology.validate(task.facts)
        ontology.validate_asks(task.ask)
        headers = self.runtime.vouchers.headers(actor, task)
        return await _once_durable(self.background, task.tenant, run)

    async def command(self, command: TaskCommand, actor: str) -> None:
        headers = self.runtime.vouchers.headers(actor, command)
        await self.client.command(command, seconds=TIMEOUT_SECONDS, headers=headers)

    async def execute(self, command: MemoryCommand) -> MemoryEvent:
        headers = self.runtime.vouchers.headers(command.actor, command)
        return await self.client.execute(command, seconds=TIMEOUT_SECONDS, headers=headers)

    async def do_chores(self) -> None:
        await self.runtime.memory.maintenance.run(await self.runtime.teams.current(), audit=False)
        if retention := self.runtime.settings.kafka_retention:
            await self.queued.prune(retention)


async def _once_durable(
    background: Background, tenant: str, run: Callable[[Callable[[], None]], Coroutine[Any, Any, Result | None]]
) -> asyncio.Future[Result | None]:
    """Starts `run`, and returns it once it has called its argument. Raises what it raises before that."""
    background.require_room(tenant)
    durable: asyncio.Future[Result | None] = asyncio.get_running_loop().create_future()
    running = background.start(tenant, run(lambda: durable.set_result(None)))
    await asyncio.wait([durable, running], timeout=TIMEOUT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
    if not durable.done():
        if not running.done():
            raise TimeoutError
        running.result()
    return running


def _raise_if_rejected(result: Result) -> None:
    if result.status == STATUS_INVALID:
        raise Failure(result.error.code, result.error.message, field=result.error.field)
