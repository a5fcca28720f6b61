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

LOOK_SECONDS = 0.25

_FETCH_MS, _FETCH_BYTES, _FETCH_TIMEOUT_SECONDS = 20, 2**16, 30
# How long a message may take from its timestamp to its topic.
_ARRIVAL_MS = 1000

log = structlog.get_logger()


@dataclass
class _Watermark:
    settled_ms: int = 0  # Every event older than this is settled.
    looked_at: float = 0.0
    looking: asyncio.Lock = field(default_factory=asyncio.Lock)


class Progress:
    """It goes by the inputs' committed offsets, so it holds across workers."""

    def __init__(self, settings: Settings, admin: Admin, consumer: Consumer) -> None:
        self._settings, self._admin, self._consumer = settings, admin, consumer
        self._marks: dict[tuple[InputName, str], _Watermark] = {}
        self._fetching = asyncio.Lock()

    async def existing_topics(self) -> list[str]:
        return [*await self._admin.list_topics()]

    async def has_reached(self, name: InputName, topic: str, time_ms: int) -> bool:
        """Whether the input is known to have settled every event from before that time."""
        mark = self._marks.setdefault((name, topic), _Watermark())
        if mark.settled_ms < time_ms:
            async with mark.looking:
                if mark.settled_ms < time_ms and time.monotonic() - mark.looked_at >= LOOK_SECONDS:
                    await self._look(name, topic, mark, time_ms)
        return mark.settled_ms >= time_ms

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
                    mark.settled_ms = candidate
                    return
        except (KafkaError, TimeoutError) as error:
            log.warning("an input's progress could not be read", input=str(name), error=type(error).__name__)
        mark.looked_at = time.monotonic()

    async def _has_settled(self, committed: dict[TopicPartition, int], time_ms: int) -> bool:
        starts, ends = await self._consumer.beginning_offsets(committed), await self._consumer.end_offsets(committed)
        later = await self._consumer.offsets_for_times(dict.fromkeys(committed, time_ms))
        left = {
            at: range(max(offset, starts[at]), later[at].offset if later.get(at) else ends[at])
            for at, offset in committed.items()
        }
        behind = {at: offsets for at, offsets in left.items() if offsets}
        return not (behind and await self._has_event_in(behind))

    async def _has_event_in(self, offsets: dict[TopicPartition, range]) -> bool:
        """A transaction's marker and its aborted events have offsets too, but nobody reads or commits them."""
        consumer = self._consumer
        async with self._fetching, asyncio.timeout(_FETCH_TIMEOUT_SECONDS):
            consumer.assign([*offsets])
            try:
                for at, each in offsets.items():
                    consumer.seek(at, each.start)
                while unread := [at for at, each in offsets.items() if await consumer.position(at) < each.stop]:
                    fetched = await consumer.getmany(*unread, timeout_ms=_FETCH_MS, max_records=1)
                    if any(records[0].offset < offsets[at].stop for at, records in fetched.items()):
                        return True
                return False
            finally:
                consumer.unsubscribe()


@asynccontextmanager
async def open_progress(settings: Settings) -> AsyncIterator[Progress]:
    admin = Admin(**settings.connection())
    consumer = Consumer(
        **settings.connection(),
        isolation_level="read_committed",
        auto_offset_reset="earliest",
        fetch_max_wait_ms=_FETCH_MS,
        max_partition_fetch_bytes=_FETCH_BYTES,
    )
    try:
        await admin.start()
        await consumer.start()
        yield Progress(settings, admin, consumer)
    finally:
        await admin.close()
        await consumer.stop()
