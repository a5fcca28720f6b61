"""The daemon: any set of roles in one process, from start to a clean stop."""

import asyncio
import gc
from collections.abc import Collection, Coroutine, Iterator, Sequence
from contextlib import AsyncExitStack
from functools import partial
from typing import Any

import structlog
from faststream.kafka import KafkaBroker

from veche_consumers.kafka.batches import Handler, one_by_one
from veche_consumers.kafka.broker import open_broker
from veche_consumers.kafka.consumer import RoleConsumer
from veche_consumers.kafka.faults import TooManyDeadLetters
from veche_consumers.kafka.handlers import Handlers
from veche_consumers.kafka.health import Health, serve_probes
from veche_consumers.kafka.inputs.supervisor import InputSupervisor
from veche_consumers.kafka.lanes import TASKS_IN_A_LANE
from veche_consumers.kafka.publisher import Publisher
from veche_consumers.kafka.spans import in_spans
from veche_consumers.kafka.topic_settings import require_producers_times
from veche_consumers.kafka.topics import require_topics
from veche_consumers.runtime import Runtime
from veche_pipeline.core import metrics
from veche_pipeline.core.retry import every, retry
from veche_pipeline.core.roles import STEP_ROLES, Role
from veche_schemas.producer import open_producer
from veche_schemas.v1.envelope_pb2 import Envelope
from veche_schemas.v1.memory_command_pb2 import MemoryCommand
from veche_schemas.v1.task_command_pb2 import TaskCommand
from veche_schemas.v1.task_pb2 import Task

ROLES = tuple(Role)
# Pruning passes over every old escalation that is still open, so it is not worth trying often.
_SWEEPS_PER_PRUNING = 15

log = structlog.get_logger()


class Worker:
    def __init__(self, runtime: Runtime, roles: Collection[str] = ROLES) -> None:
        self.health = Health(runtime.settings.stall_seconds, runtime.steps.is_working, pool=runtime.pool)
        self.metrics_port = 0
        self.inputs: InputSupervisor | None = None  # Once it runs.
        metrics.HALTED.set(0)
        self._runtime, self._settings, self._roles = runtime, runtime.settings, roles
        self._stop = asyncio.Event()
        self._outbox_filled = asyncio.Event()
        self._error: BaseException | None = None

    def stop(self) -> None:
        self._stop.set()

    async def run(self) -> None:
        """Returns after `stop`, with what is finished committed. Whatever is not will be redelivered."""
        settings, starter = self._settings, self._runtime.starter
        await require_topics(settings)
        await require_producers_times(settings)
        async with AsyncExitStack() as stack:
            probes = serve_probes(self.health, settings.metrics_host, settings.metrics_port)
            self.metrics_port = await stack.enter_async_context(probes)
            await self._runtime.services.models.warm()
            self._runtime.memory.views.index.warm()
            gc.collect(1)  # Or the first pass over all that was loaded would hold up tasks for a tenth of a second.
            publisher = Publisher(await stack.enter_async_context(open_producer(settings)), self._runtime)
            broker = await stack.enter_async_context(open_broker(settings))
            self.health.consumers = consumers = [*self._consumers(broker, publisher)]
            for consumer in consumers:
                stack.callback(consumer.stop_taking)
            await retry(starter.look)
            await broker.start()
            for chore in (
                self.health.watch(),
                *(consumer.commit_and_resume() for consumer in consumers),
                *self._chores(publisher),
            ):
                stack.callback(self._in_background(chore).cancel)
            self.inputs = InputSupervisor(self._runtime, publisher, self._roles, outbox_filled=self._outbox_filled)
            stack.callback(self._in_background(self.inputs.run()).cancel)
            self.health.started = True
            log.info("started", roles=[*self._roles], metrics_port=self.metrics_port)

            await self._stop.wait()
            self.health.stopping = True
            log.info("draining", in_flight=sum(consumer.in_hand for consumer in consumers))
            starter.stop()
            await asyncio.gather(
                starter.finish(settings.drain_seconds),
                self.inputs.stop(),
                *(consumer.drain(settings.drain_seconds) for consumer in consumers),
            )
        if self._error:
            raise self._error

    def _consumers(self, broker: KafkaBroker, publisher: Publisher) -> Iterator[RoleConsumer]:
        settings, shared = self._settings, self._settings.topics
        handlers = Handlers(self._runtime, publisher, outbox_filled=self._outbox_filled)
        families = [shared, *(shared.of(caller.tenant) for caller in settings.tenant_topics)]

        def consumer_for(role: str, topics: Sequence[str], handle: Handler, kind: Any, **options: Any) -> RoleConsumer:
            group = options["group"] = shared.role(role)
            handling = one_by_one(in_spans(handle, group), handlers.lanes(kind))
            return RoleConsumer(role, topics, handling, broker=broker, settings=settings, fail=self._fail, **options)

        if Role.INTAKE in self._roles:
            # A consumer for each tenant's own topic, so that no other's backlog lies before its tasks.
            for family in families:
                yield consumer_for(
                    Role.INTAKE, [family.tasks], handlers.of_tasks(), Task, most_in_a_lane=TASKS_IN_A_LANE
                )
            topics = [family.task_commands for family in families]
            yield consumer_for("commands", topics, handlers.of_task_commands(), TaskCommand)
        if Role.MEMORY in self._roles:
            topics = [family.memory_commands for family in families]
            yield consumer_for("memory", topics, handlers.of_memory_commands(), MemoryCommand)
        for role in STEP_ROLES:
            if role in self._roles:
                yield consumer_for(role, [shared.role(role)], handlers.of_role(role), Envelope)

    def _chores(self, publisher: Publisher) -> Iterator[Coroutine[Any, Any, None]]:
        runtime, outbox, pause = self._runtime, self._runtime.memory.outbox, self._settings.sweep_seconds

        async def announce_events() -> None:
            while (batch := await outbox.unpublished()).events:
                for event in batch.events:
                    await publisher.announce(event)
                await outbox.published(batch)

        async def maintain_memory() -> None:
            await runtime.memory.maintenance.run(await runtime.teams.current(), audit=Role.AUDITOR in self._roles)

        # The sweeper serves every team, so it comes back later to a reply that waits for a registry.
        yield every(pause, partial(runtime.sweeper.watch, partial(publisher.publish, patient=False)))
        # A chore of its own, since a backlog takes minutes and no deadline must wait for that.
        yield every(_SWEEPS_PER_PRUNING * pause, runtime.sweeper.prune)
        # Apart from maintenance, which waits for tenants' locks.
        yield every(pause, runtime.memory.purger.catch_up)
        yield every(pause, maintain_memory)
        yield every(pause, runtime.learning_upkeep.run)
        yield every(pause, runtime.shadowing.run)
        if Role.INTAKE in self._roles:
            yield runtime.starter.run(publisher.publish, self._fail)
        if Role.MEMORY in self._roles:
            yield every(pause, announce_events, sooner=self._outbox_filled)

    def _in_background(self, chore: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        def ended(done: asyncio.Task[None]) -> None:
            if not done.cancelled() and (error := done.exception()):
                self._fail(error)

        task = asyncio.create_task(chore)
        task.add_done_callback(ended)
        return task

    def _fail(self, error: BaseException) -> None:
        if not isinstance(error, TooManyDeadLetters):
            self._error = self._error or error
            self.stop()
        elif not self.health.halted:
            # Exiting would bring a restart, and with it the next hundred dead letters.
            log.error("halted by too many dead letters; restart the worker once the cause is fixed")
            self.health.halted = True
            metrics.HALTED.set(1)
            self._runtime.starter.stop()
            if self.inputs:
                self.inputs.stop_taking()
            for consumer in self.health.consumers:
                consumer.stop_taking()
