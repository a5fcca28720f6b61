"""What a worker does with one message of each topic. A message is settled when its handler returns."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from functools import partial
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from aiokafka import ConsumerRecord
from google.protobuf.message import DecodeError

from veche_consumers.kafka.batches import Handler, LaneOf
from veche_consumers.kafka.faults import Faults
from veche_consumers.kafka.headers import return_address, room_for_headers
from veche_consumers.kafka.publisher import Publisher
from veche_consumers.kafka.records import sent_at
from veche_consumers.kafka.topic_settings import kafka_retention
from veche_consumers.runtime import Runtime
from veche_pipeline.access.targets import check_targets
from veche_pipeline.core import actors
from veche_pipeline.core.callers import Caller
from veche_pipeline.core.names import require_names
from veche_pipeline.core.retry import retry
from veche_pipeline.core.roles import STEP_ROLES, Role
from veche_pipeline.flow.arrival import Arrival, reject
from veche_pipeline.flow.dispatch import Dispatch
from veche_pipeline.formats.framing import bare_protobuf
from veche_pipeline.roles.intake import only_asks
from veche_pipeline.steps import outcomes
from veche_schemas.errors import CannotStart, Failure, Invalid
from veche_schemas.json_form import M
from veche_schemas.v1.dead_letter_pb2 import DeadLetter
from veche_schemas.v1.envelope_pb2 import Envelope
from veche_schemas.v1.error_pb2 import ERROR_CODE_FORBIDDEN, ERROR_CODE_INTERNAL
from veche_schemas.v1.memory_command_pb2 import MemoryCommand, MemoryEvent
from veche_schemas.v1.task_command_pb2 import TaskCommand
from veche_schemas.v1.task_pb2 import Task

Message = TypeVar("Message", Task, Envelope, TaskCommand, MemoryCommand)


class Handlers:
    def __init__(self, runtime: Runtime, publisher: Publisher, *, outbox_filled: asyncio.Event) -> None:
        self._runtime = runtime
        self._publisher = publisher
        self._outbox_filled = outbox_filled
        settings = runtime.settings
        self._topics = settings.topics
        self._callers = {
            topic: caller for caller in settings.tenant_topics for topic in self._topics.of(caller.tenant).public
        }
        self._room_for_headers = room_for_headers(settings)
        self._faults = Faults(settings.dead_letter_limit)
        self._tenant_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def of_tasks(self) -> Handler:
        return self._handler(Role.INTAKE, Task, self._task)

    def of_role(self, role: str) -> Handler:
        return self._handler(role, Envelope, self._step)

    def of_task_commands(self) -> Handler:
        return self._handler("commands", TaskCommand, self._task_command)

    def of_memory_commands(self) -> Handler:
        return self._handler("memory", MemoryCommand, self._memory_command)

    def lanes(self, kind: type[Message]) -> LaneOf:
        """Each tenant has a lane, and a second for the work that needs no model and keeps to no session's order."""

        def lane_of(record: ConsumerRecord) -> Hashable:
            try:
                message = _decode(record, kind)
            except Invalid:
                return None  # Its handler meets the same error.
            return self._tenant_of(message, record), _is_quick(message)

        return lane_of

    def _tenant_of(self, message: Message, record: ConsumerRecord) -> str:
        return caller.tenant if (caller := self._callers.get(record.topic)) else message.tenant

    def _handler(
        self,
        role: str,
        kind: type[Message],
        act: Callable[[Message, ConsumerRecord], Coroutine[Any, Any, Dispatch | None]],
    ) -> Handler:
        async def handle(record: ConsumerRecord) -> None:
            message = kind()
            try:
                dispatch = await act(message := _decode(record, kind), record)
            except CannotStart:
                raise
            except Failure as failure:
                # A bad message is its sender's mistake, and only Veche writes to a role's topic.
                if role in STEP_ROLES or failure.error.code == ERROR_CODE_INTERNAL:
                    self._faults.count(self._tenant_of(message, record))
                await self._publisher.send_dead_letter(
                    record, DeadLetter(role=role, cause=str(failure), malformed=isinstance(failure, Invalid))
                )
            except Exception as error:
                _, cause = outcomes.crash(role, "", "", error)
                self._faults.count(self._tenant_of(message, record))
                await self._publisher.send_dead_letter(record, DeadLetter(role=role, cause=cause))
            else:
                if dispatch:
                    await self._deliver(dispatch, record, role)

        return handle

    async def _task(self, task: Task, record: ConsumerRecord) -> Dispatch:
        if not task.id:
            raise Invalid("a task on a topic needs one, or no result could name it", field="id")
        address = return_address(record.headers, most_bytes=self._room_for_headers) if record.headers else None
        try:
            self._admit(task, self._callers.get(record.topic))
        except Failure as failure:
            return reject(task, failure.error, address)
        actor = self._actor_of(record)
        try:
            return await self._runtime.admitter.admit(
                Arrival(task, sent_at(record, self._runtime.clock()), actor, address)
            )
        except CannotStart:
            raise
        except Exception as error:
            crash, cause = outcomes.crash(Role.INTAKE, task.tenant, task.id, error)
            await self._publisher.publish(reject(task, crash, address))
            raise Failure(crash.code, cause) from error

    def _admit(self, task: Task, caller: Caller | None) -> None:
        """Settles where the result goes before anything can be refused, so that a refusal goes there too."""
        wanted = task.reply_topic
        own = self._topics.of(task.tenant).results
        allowed = () if caller else (*self._runtime.settings.reply_topics, *{own} & self._callers.keys())
        if wanted not in allowed:
            task.reply_topic = self._topics.of(caller.tenant).results if caller else ""
        if caller:
            caller.admit_task(task)
        if wanted and wanted != task.reply_topic:
            raise Failure(ERROR_CODE_FORBIDDEN, "This topic is not on the allow-list.", field="reply_topic")

    async def _step(self, envelope: Envelope, record: ConsumerRecord) -> Dispatch:
        require_names(envelope, "tenant", "task_id")
        if self._topics.role(envelope.receiver) != record.topic:
            raise Invalid("is not the role that reads this topic", field="receiver")
        return await self._runtime.stepper.advance(envelope)

    async def _task_command(self, command: TaskCommand, record: ConsumerRecord) -> None:
        if caller := self._callers.get(record.topic):
            caller.admit_task_command(command)
        await retry(lambda: self._runtime.commands.execute(command, actor=self._actor_of(record)))

    def _actor_of(self, record: ConsumerRecord) -> str:
        return self._runtime.vouchers.actor_in(record.headers, record.value) or actors.of_topic(record.topic)

    async def _memory_command(self, command: MemoryCommand, record: ConsumerRecord) -> None:
        if caller := self._callers.get(record.topic):
            command.tenant = caller.tenant
        require_names(command, "tenant", "id")
        # Nothing above waits, and a lock serves in order of arrival, so a tenant's commands apply in partition order.
        async with self._tenant_locks.setdefault(command.tenant, asyncio.Lock()):
            try:
                if caller:
                    caller.admit_command(command)
                    await retry(partial(check_targets, self._runtime.pool, caller, command))
            except Failure as failure:
                await self._publisher.announce(
                    MemoryEvent(tenant=command.tenant, command_id=command.id, error=failure.error)
                )
                return
            team, commands = await retry(self._runtime.teams.current), self._runtime.memory.commands
            retention = await kafka_retention(self._runtime.settings) if command.HasField("erase") else None
            when = sent_at(record, self._runtime.clock())
            via = "" if self._runtime.vouchers.actor_in(record.headers, record.value) else actors.of_topic(record.topic)
            await retry(lambda: commands.execute(command, team=team, sent_at=when, via=via, kafka_retention=retention))
        self._outbox_filled.set()

    async def _deliver(self, dispatch: Dispatch, record: ConsumerRecord, role: str) -> None:
        if not dispatch.fault:
            await self._publisher.publish(dispatch)
            return
        # The failure is stored, and a redelivery would not know its cause. So the worker halts only afterwards.
        await self._publisher.send_dead_letter(
            record, DeadLetter(role=role, cause=dispatch.fault, tenant=dispatch.tenant, task_id=dispatch.task_id)
        )
        await self._publisher.publish(dispatch)
        if not dispatch.resumed:
            self._faults.count(dispatch.tenant)


def _is_quick(message: object) -> bool:
    if isinstance(message, Task):
        return only_asks(message) and not message.session
    return isinstance(message, Envelope) and message.without_model


def _decode(record: ConsumerRecord, kind: type[M]) -> M:
    if record.value is None:
        raise Invalid("the message has no value")
    try:
        return kind.FromString(bare_protobuf(record.value))
    except DecodeError:
        raise Invalid(f"the value is not a Protobuf {kind.DESCRIPTOR.full_name}") from None
