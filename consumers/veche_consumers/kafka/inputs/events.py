"""What a worker does with a batch of one input's events."""

import asyncio
import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from aiokafka import ConsumerRecord

from veche_consumers.kafka.batches import Settle
from veche_consumers.kafka.headers import return_address, room_for_headers
from veche_consumers.kafka.input_names import InputName
from veche_consumers.kafka.inputs.order import EventOrder
from veche_consumers.kafka.publisher import Publisher
from veche_consumers.kafka.records import sent_at
from veche_consumers.kafka.spans import processing
from veche_consumers.runtime import Runtime
from veche_pipeline.core import actors
from veche_pipeline.core.retry import retry
from veche_pipeline.core.roles import Role
from veche_pipeline.flow.arrival import Arrival, reject
from veche_pipeline.flow.dispatch import Dispatch
from veche_pipeline.flow.return_addresses import is_same_event
from veche_pipeline.flow.sweeping import resumption
from veche_pipeline.steps import outcomes
from veche_pipeline.teams.inputs.mapping import Input, InvalidEvent
from veche_pipeline.teams.team import Team
from veche_schemas.errors import CannotStart, Invalid, Unavailable
from veche_schemas.v1.dead_letter_pb2 import DeadLetter
from veche_schemas.v1.return_address_pb2 import ReturnAddress
from veche_schemas.v1.task_pb2 import Task

# The replies of a batch wait this long for each other.
_COMPANY_SECONDS = 0.05


class Handled(NamedTuple):
    """What is to be published for one event."""

    dispatch: Dispatch | None = None
    letter: DeadLetter | None = None


@dataclass
class EventHandler:
    """For an input that makes tasks. `team` is replaced when a version is activated, and a batch keeps to one."""

    name: InputName
    team: Team
    runtime: Runtime
    publisher: Publisher
    order: EventOrder | None = None
    _reading: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def __call__(self, records: Sequence[ConsumerRecord], settle: Settle) -> None:
        """An event is settled once its task is durable and what follows is published. None holds up another."""
        work: dict[asyncio.Task[Handled], int] = {}
        try:
            # One batch at a time, so that tasks reach intake in their partition's order.
            async with self._reading:
                if self.order:
                    await self.order.after_memory(records)
                team = self.team
                for position, record in enumerate(records):
                    read = await self._read(team.inputs[self.name.input], record)
                    work[asyncio.create_task(self._handle(team, record, read))] = position
            while work:
                done, _ = await asyncio.wait(work, timeout=_COMPANY_SECONDS)
                done = done or (await asyncio.wait(work, return_when=asyncio.FIRST_COMPLETED))[0]
                handled = sorted((work.pop(each), each.result()) for each in done)
                await self._publish([(records[position], each) for position, each in handled])
                settle(position for position, _ in handled)
        finally:
            for each in work:
                each.cancel()

    async def handle_alone(self, record: ConsumerRecord) -> Handled:
        """Its task is durable on return, and the caller publishes what is returned."""
        return await self._handle(self.team, record, await self._read(self.team.inputs[self.name.input], record))

    async def tenants_of(self, records: Sequence[ConsumerRecord]) -> Sequence[Hashable]:
        """So that tenants take turns. None stands for those that cannot be told yet, whose handler meets the cause."""
        input_, tenants = self.team.inputs[self.name.input], list[Hashable]([None] * len(records))
        for position, record in enumerate(records) if input_.config.tenant_from else ():
            try:
                event = await input_.decode(record.value, record.headers, self.runtime.registry)
                tenants[position] = input_.key(event).tenant
            except Unavailable:
                break
            except Exception:
                continue
        return tenants

    async def _read(self, input_: Input, record: ConsumerRecord) -> Task | Exception | None:
        """None for a tombstone, which only lets Kafka forget a key. A CloudEvent can be whole without a value."""
        if record.value is None and input_.config.format != "cloudevents":
            return None
        try:
            task = input_.task(await retry(partial(input_.decode, record.value, record.headers, self.runtime.registry)))
        except Exception as error:
            return error
        task.team = self.name.team
        task.origin.topic, task.origin.partition, task.origin.offset = record.topic, record.partition, record.offset
        return task

    async def _handle(self, team: Team, record: ConsumerRecord, read: Task | Exception | None) -> Handled:
        if read is None:
            return Handled()
        address = self._address(team, record)
        if isinstance(read, InvalidEvent) and read.id:
            return Handled(await self._refuse(read, address))
        if isinstance(read, Invalid):
            return Handled(letter=self._letter(cause=str(read), malformed=True))
        if isinstance(read, Exception):
            return Handled(letter=self._letter(cause=outcomes.crash(Role.INTAKE, "", "", read)[1]))
        if read.follows and self.order:
            await self.order.after_case(read, record)
        when, actor = sent_at(record, self.runtime.clock()), actors.of_input(self.name.input)
        try:
            with processing(record, self.name.group(self.runtime.settings)):
                dispatch = await self.runtime.admitter.admit(Arrival(read, when, actor, address, team))
        except CannotStart:
            raise
        except Exception as error:
            crash, cause = outcomes.crash(Role.INTAKE, read.tenant, read.id, error)
            return Handled(reject(read, crash, address), self._letter(cause=cause))
        if dispatch.fault:
            return Handled(dispatch, self._letter(cause=dispatch.fault, tenant=read.tenant, task_id=read.id))
        return Handled(dispatch)

    async def _refuse(self, invalid: InvalidEvent, address: ReturnAddress) -> Dispatch:
        """An event that an earlier version of the input accepted keeps its result."""
        tasks = self.runtime.tasks
        stored = await retry(partial(tasks.find, invalid.tenant, invalid.id))
        if stored and is_same_event(address, stored.brief.return_address):
            return replace(await retry(partial(resumption, tasks, stored)), resumed=True)
        return reject(Task(tenant=invalid.tenant, id=invalid.id, team=self.name.team), invalid.error, address)

    def _address(self, team: Team, record: ConsumerRecord) -> ReturnAddress:
        room, config = room_for_headers(self.runtime.settings), team.config.inputs[self.name.input]
        address = return_address(record.headers, most_bytes=room)
        address.team, address.input = self.name
        address.team_version, address.topic = team.version, config.results or ""
        identity = hashlib.sha256(record.value or b"")
        if config.format == "cloudevents":  # In binary mode, the headers are part of the event.
            identity.update(repr([each for each in record.headers if each[0].lower().startswith("ce_")]).encode())
        address.event_digest = identity.digest()[:16]
        if record.key is not None and len(record.key) <= room:
            address.key = record.key
        return address

    def _letter(self, *, cause: str, malformed: bool = False, tenant: str = "", task_id: str = "") -> DeadLetter:
        letter = DeadLetter(role=str(self.name), cause=cause, malformed=malformed, tenant=tenant, task_id=task_id)
        letter.team, letter.input = self.name
        return letter

    async def _publish(self, handled: Sequence[tuple[ConsumerRecord, Handled]]) -> None:
        await self.publisher.send_dead_letters([(record, each.letter) for record, each in handled if each.letter])
        await self.publisher.publish(*(each.dispatch for _, each in handled if each.dispatch))
