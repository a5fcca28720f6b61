"""One input's consumer, with a group and connections of its own, so that its troubles are no other's."""

import asyncio
from typing import Any

import structlog
from aiokafka.errors import KafkaError

from veche_consumers.kafka.batches import Handling
from veche_consumers.kafka.broker import open_broker
from veche_consumers.kafka.consumer import RoleConsumer
from veche_consumers.kafka.health import Health
from veche_consumers.kafka.inputs.changes import ChangeHandler
from veche_consumers.kafka.inputs.events import EventHandler
from veche_consumers.settings import Settings
from veche_pipeline.core import metrics
from veche_pipeline.core.retry import backoff
from veche_pipeline.database.pool import Pool
from veche_schemas.errors import CannotStart

# More would cost a little less each, and would delay other tenants' work for longer.
_EVENTS_IN_A_LANE = 128
_CHANGES_IN_A_BATCH = 2000

log = structlog.get_logger()


class InputReader:
    """It reads from its creation until `stop`. After an error it starts again from its committed offsets."""

    def __init__(self, handler: EventHandler | ChangeHandler, topic: str, settings: Settings, pool: Pool) -> None:
        self.handler, self.topic = handler, topic
        self.consumer: RoleConsumer | None = None  # While it is consuming.
        self._role, self._settings, self._pool = str(handler.name), settings, pool
        self._running = asyncio.create_task(self._run())

    async def stop(self, *, drain_seconds: float) -> None:
        if self.consumer:
            await self.consumer.drain(drain_seconds)
        self._running.cancel()
        await asyncio.wait([self._running])
        for gauge in (metrics.LAG, metrics.IN_FLIGHT, metrics.STALLED):
            gauge.remove(self._role)

    async def _run(self) -> None:
        for pause in backoff(first_seconds=1, longest_seconds=30):
            try:
                await self._consume()
            except Exception as error:
                cause = str(error) if isinstance(error, CannotStart | KafkaError) else type(error).__name__
                log.error("an input has stopped, and will start again", input=self._role, cause=cause)
                metrics.STALLED.labels(self._role).set(1)
            await asyncio.sleep(pause)

    async def _consume(self) -> None:
        failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()

        def fail(error: BaseException) -> None:
            consumer.stop_taking()
            if not failure.done():
                failure.set_exception(error)

        async with open_broker(self._settings) as broker:
            consumer = self._new_consumer(broker=broker, fail=fail)
            await broker.start()
            # Its health is apart from the worker's, whose restart would end no registry's outage.
            health = Health(self._settings.stall_seconds, lambda _: False, [consumer], started=True, pool=self._pool)
            chores = [*map(asyncio.create_task, (health.watch(), consumer.commit_and_resume()))]
            self.consumer = consumer
            try:
                await asyncio.gather(failure, *chores)
            finally:
                self.consumer = None
                for chore in chores:
                    chore.cancel()
                await consumer.drain(0)

    def _new_consumer(self, **options: Any) -> RoleConsumer:
        handler, settings = self.handler, self._settings
        if isinstance(handler, EventHandler):
            handling, options["most_in_a_lane"] = Handling(handler, "at once", handler.tenants_of), _EVENTS_IN_A_LANE
        else:
            handling, options["most"] = Handling(handler, "in turn"), _CHANGES_IN_A_BATCH
        group = handler.name.group(settings)
        return RoleConsumer(self._role, [self.topic], handling, group=group, settings=settings, **options)
