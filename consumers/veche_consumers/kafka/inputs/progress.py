"""Kafka keeps no order between topics. This tells an event whether another input has dealt with all older ones."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import structlog
from aiokafka import TopicPartition
from aiokafka.errors import KafkaError

from veche_consumers.kafka.input_names import InputName
from veche_consumers.settings import Settings
from veche_schemas.connections import Admin, Consumer

_LOOK_SECONDS = 0.25
# How long a message may take from its timestamp to its topic.
_ARRIVAL_MS = 1000

log = structlog.get_logger()


@dataclass
class _Watermark:
    settled_ms: int = 0  # Every event older than this is settled.
    committed: int = -1
    moved_at: float = field(default_factory=time.monotonic)
    looked_at: float = 0.0
    looking: asyncio.Lock = field(default_factory=asyncio.Lock)


class Progress:
    """It goes by the inputs' committed offsets, so it holds across workers."""

    def __init__(self, settings: Settings, admin: Admin, consumer: Consumer) -> None:
        self._settings, self._admin, self._consumer = settings, admin, consumer
        self._marks: dict[tuple[InputName, str], _Watermark] = {}

    async def existing_topics(self) -> list[str]:
        return [*await self._admin.list_topics()]

    async def reach(self, name: InputName, topic: str, time_ms: int, *, patience_seconds: float | None = None) -> bool:
        """Returns once the input has settled every event from before that time.

        Returns False instead if it has been behind and settled nothing for `patience_seconds`.
        """
        mark = self._marks.setdefault((name, topic), _Watermark())
        while mark.settled_ms < time_ms:
            async with mark.looking:
                if mark.settled_ms < time_ms and time.monotonic() - mark.looked_at >= _LOOK_SECONDS:
                    await self._look(name, topic, mark, time_ms)
            if mark.settled_ms < time_ms:
                if patience_seconds is not None and time.monotonic() - mark.moved_at > patience_seconds:
                    return False
                await asyncio.sleep(_LOOK_SECONDS)
        return True

    async def _look(self, name: InputName, topic: str, mark: _Watermark, time_ms: int) -> None:
        """Tries the present first, which spares the events after this one a look."""
        present_ms = int(1000 * time.time()) - _ARRIVAL_MS
        try:
            (described,) = await self._admin.describe_topics([topic])
            partitions = [TopicPartition(topic, each["partition"]) for each in described["partitions"]]
            found = await self._admin.list_consumer_group_offsets(name.group(self._settings), partitions=partitions)
            committed = {at: found[at].offset if at in found else 0 for at in partitions}
            for candidate in (present_ms, time_ms) if time_ms < present_ms else (present_ms,):
                if await self._has_settled(committed, candidate):
                    mark.settled_ms, mark.moved_at = candidate, time.monotonic()
                    return
            if sum(committed.values()) != mark.committed:
                mark.committed, mark.moved_at = sum(committed.values()), time.monotonic()
        except (KafkaError, TimeoutError) as error:
            log.warning("an input's progress could not be read", input=str(name), error=type(error).__name__)
        mark.looked_at = time.monotonic()

    async def _has_settled(self, committed: dict[TopicPartition, int], time_ms: int) -> bool:
        starts, ends = await self._consumer.beginning_offsets(committed), await self._consumer.end_offsets(committed)
        later = await self._consumer.offsets_for_times(dict.fromkeys(committed, time_ms))
        return all(
            max(offset, starts[at]) >= (later[at].offset if later.get(at) else ends[at])
            for at, offset in committed.items()
        )


@asynccontextmanager
async def open_progress(settings: Settings) -> AsyncIterator[Progress]:
    admin, consumer = (
        Admin(**settings.connection()),
        Consumer(**settings.connection(), isolation_level="read_committed"),
    )
    try:
        await admin.start()
        await consumer.start()
        yield Progress(settings, admin, consumer)
    finally:
        await admin.close()
        await consumer.stop()
