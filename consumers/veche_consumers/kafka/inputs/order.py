"""What an event waits for, so that a backlog on one topic does not change the decision about an event on another."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import structlog
from aiokafka import ConsumerRecord

from veche_consumers.kafka.input_names import InputName, KafkaInputs
from veche_consumers.kafka.inputs.progress import LOOK_SECONDS, Progress
from veche_pipeline.core.retry import backoff, retry
from veche_pipeline.ledger.tasks import Tasks
from veche_schemas.v1.task_pb2 import Task

# A change this much older than an event is in memory when the event is decided. With less, every event would wait.
CHANGE_LEAD_MS = 3000
# A wait is logged each time that it has lasted so much longer.
WARNING_SECONDS = 30
# How much later than its follower a case may be sent, since two producers' clocks differ.
CASE_DELAY_MS = 2000

log = structlog.get_logger()


@dataclass(frozen=True)
class EventOrder:
    team: str
    running: Callable[[], KafkaInputs]  # The deployment's inputs that may run.
    progress: Progress
    tasks: Tasks

    async def after_memory(self, records: Sequence[ConsumerRecord]) -> None:
        """Returns once the team's inputs into memory have applied what came before these events, such as a snapshot.

        It has no time limit: an id keeps its first result, so a verdict on facts that are out of date would stay.
        """
        await self._after_inputs("memory", max(map(_sent_ms, records)) - CHANGE_LEAD_MS)

    async def after_case(self, follower: Task, record: ConsumerRecord) -> None:
        """Returns once the task that it follows is stored, or is among none of the team's older events.

        A stored follower waits for its case too, but not for as long as a backlog can last.
        """
        find, waits = partial(self.tasks.find, follower.tenant, follower.follows), backoff(longest_seconds=1)
        older_ones = asyncio.create_task(self._after_older_events(_sent_ms(record)))
        try:
            while True:
                none_is_left, case = older_ones.done(), await retry(find)
                if case or none_is_left:
                    break
                await asyncio.sleep(next(waits))
            if none_is_left:
                older_ones.result()
        finally:
            older_ones.cancel()

    async def _after_older_events(self, sent_ms: int) -> None:
        """Inputs that have followers do not count, since their events may be queued behind those that wait here."""
        await asyncio.sleep((sent_ms + CASE_DELAY_MS) / 1000 - time.time())
        await self._after_inputs("task", sent_ms)

    async def _after_inputs(self, into: str, time_ms: int) -> None:
        """An input that is taken out of force meanwhile is waited for no longer."""
        has_reached, warned_at = self.progress.has_reached, time.monotonic()
        while behind := [
            str(name) for name, topic in self._inputs(into) if not await has_reached(name, topic, time_ms)
        ]:
            if time.monotonic() - warned_at >= WARNING_SECONDS:
                log.warning("events wait for the older events of other inputs", team=self.team, inputs=behind)
                warned_at = time.monotonic()
            await asyncio.sleep(LOOK_SECONDS)

    def _inputs(self, into: str) -> list[tuple[InputName, str]]:
        return [
            (name, config.topic)
            for name, config in self.running().items()
            if name.team == self.team and config.into == into and config.topic and not config.follows
        ]


def _sent_ms(record: ConsumerRecord) -> int:
    """A time in the future would be waited for."""
    return min(int(record.timestamp), int(1000 * time.time()))
