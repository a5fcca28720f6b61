"""One consumer of a worker: many messages in flight, each committed only after all before it are settled.

No FastStream mode gives that. Its default commits unfinished work, `ack()` commits everything fetched, its parser
fails on a binary header, and its batch mode sleeps after an empty poll. So it hands over the first message, and our
handler goes on fetching in batches for as long as there is room, and only puts the messages in their lanes.
"""

import asyncio
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain
from typing import Any

import structlog
from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError
from faststream import AckPolicy
from faststream.kafka import KafkaBroker
from faststream.message import StreamMessage

from veche_consumers.kafka.batches import Handling
from veche_consumers.kafka.lanes import Lanes
from veche_consumers.kafka.offsets import Offsets
from veche_consumers.settings import Settings

_BATCH = 1024
_COMMIT_SECONDS = 0.5
_TIMEOUT_SECONDS = 1.0
_POLL_MILLISECONDS = 200  # A stopping worker waits for its last poll.

log = structlog.get_logger()


class RoleConsumer(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(
        self,
        role: str,
        topics: Sequence[str],
        handling: Handling,
        *,
        group: str,
        broker: KafkaBroker,
        settings: Settings,
        fail: Callable[[BaseException], None],
        most: int | None = None,
        most_in_a_lane: int | None = None,
    ) -> None:
        """`fail` hears of errors."""
        self.role = role
        self.in_flight: set[asyncio.Task[None]] = set()
        self.in_hand = 0  # The messages of those batches that are not settled.
        self.progressed_at = time.monotonic()
        self.joined = False
        self._handling, self._fail = handling, fail
        most = most or settings.in_flight
        self._lanes = Lanes(most=most, most_in_a_lane=min(most, most_in_a_lane or most), ahead=settings.in_flight)
        self._starting_soon = self._revoked = False
        self._partitions: dict[TopicPartition, Offsets] = {}
        self._taking = True
        self._subscriber = broker.subscriber(
            *topics,
            group_id=group,
            ack_policy=AckPolicy.MANUAL,
            no_reply=True,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            parser=_as_fetched,
            decoder=_record,
            listener=self,
            # Small fetches, so that a long partition takes turns with the others. A table's snapshot need not.
            max_partition_fetch_bytes=2**21 if handling.batches == "in turn" else 2**18,
            session_timeout_ms=int(1000 * settings.session_seconds),
            heartbeat_interval_ms=int(100 * settings.session_seconds),
            max_poll_interval_ms=int(1000 * settings.poll_seconds),
        )
        self._subscriber(self._take)

    @property
    def client(self) -> AIOKafkaConsumer:
        return self._subscriber.consumer

    async def commit_and_resume(self) -> None:
        """Commits, and resumes fetching once there is room. Runs until it is cancelled."""
        while True:
            await asyncio.sleep(_COMMIT_SECONDS)
            await self.commit()
            if (paused := self.client.paused()) and self._has_room:
                self.client.resume(*(paused & self.client.assignment()))

    async def commit(self) -> None:
        owned = self.client.assignment()
        moved = {at: each for at, each in self._partitions.items() if at in owned and each.committable > each.committed}
        offsets = {at: each.committable for at, each in moved.items()}
        try:
            if offsets:
                await asyncio.wait_for(self.client.commit(offsets), 5 * _TIMEOUT_SECONDS)
        except (KafkaError, TimeoutError) as error:
            log.warning("a commit failed, so its messages may come again", role=self.role, error=type(error).__name__)
            return
        for at, each in moved.items():
            each.committed = offsets[at]

    async def lag(self) -> int:
        """Asks the broker how many messages on this worker's partitions are not settled."""
        ends = await self.client.end_offsets(self.client.assignment())
        unfetched = [max(0, end - await self.client.position(at)) for at, end in ends.items()]
        return sum(unfetched) + self._lanes.queued + self.in_hand

    def stop_taking(self) -> None:
        """What has not started is left alone, and so is never committed."""
        self._taking = False
        self._lanes.drop_queued()

    async def drain(self, seconds: float) -> None:
        """Takes no more, lets the messages in hand finish, and cancels those that are late. They will come again."""
        self.stop_taking()
        if self.in_flight:
            _, late = await asyncio.wait(self.in_flight, timeout=seconds)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
        await self.commit()

    async def on_partitions_revoked(self, revoked: set[TopicPartition]) -> None:
        """Work in flight goes on. If its message comes again, here or elsewhere, the ledger makes that harmless."""
        self._lanes.drop_queued()
        self._revoked = True
        if self.in_flight:
            await asyncio.wait(self.in_flight, timeout=_TIMEOUT_SECONDS)
        await self.commit()
        self._lanes.drop_queued()
        self._partitions, self._revoked = {}, False

    async def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
        self._partitions, self.joined = {}, True
        log.info("assigned", role=self.role, partitions=len(assigned))

    async def _take(self, first: Any) -> None:
        records = [first]
        try:
            while self._taking:
                await self._queue(records)
                self._start_queued()
                await asyncio.sleep(0)  # What is already fetched would come without a pause for the work in hand.
                if not await self._wait_for_room():
                    break
                fetched = await self.client.getmany(timeout_ms=_POLL_MILLISECONDS, max_records=_BATCH)
                records = [*chain.from_iterable(fetched.values())]
        except KafkaError as error:
            log.warning("a fetch failed", role=self.role, error=type(error).__name__)
            return  # FastStream's next poll meets the same error, and waits.
        except Exception as error:
            self._fail(error)  # FastStream would swallow it.
        self.client.pause(*self.client.assignment())

    async def _wait_for_room(self) -> bool:
        """Pausing throws away what was prefetched, so first see whether room comes soon."""
        give_up_at = time.monotonic() + _TIMEOUT_SECONDS
        while self._taking and not self._has_room:
            if time.monotonic() > give_up_at:
                return False
            await asyncio.sleep(0.01)
        return True

    @property
    def _has_room(self) -> bool:
        return self._taking and self._lanes.has_room

    async def _queue(self, records: Sequence[ConsumerRecord]) -> None:
        partitions, lanes = self._partitions, await self._handling.lanes_of(records)
        if partitions is not self._partitions or not self._taking:
            return  # They come again, here or elsewhere.
        for lane, record in zip(lanes, records, strict=True):
            at = TopicPartition(record.topic, record.partition)
            offsets = partitions.get(at) or partitions.setdefault(at, Offsets(committed=record.offset))
            offsets.begin(record.offset)
            self._lanes.add(lane, record)

    def _start_queued(self) -> None:
        self._starting_soon, batches = False, self._handling.batches
        # Nothing starts while partitions are given up, or it would pass the messages that were dropped before it.
        if self._revoked or (batches == "in turn" and self.in_flight):
            return
        if batches == "of one":
            for each in self._lanes.take():
                self._start([each])
        elif taken := [*self._lanes.take()]:
            self._start(taken)

    def _start_soon(self) -> None:
        if self._lanes.queued and not self._starting_soon:
            self._starting_soon = True
            asyncio.get_running_loop().call_soon(self._start_queued)

    def _start(self, taken: Sequence[tuple[Hashable, ConsumerRecord]]) -> None:
        partitions, unsettled = self._partitions, dict(enumerate(taken))

        def settle(positions: Iterable[int]) -> None:
            for lane, record in map(unsettled.pop, positions):
                self._release(lane, record)
                if offsets := partitions.get(TopicPartition(record.topic, record.partition)):
                    offsets.settle(record.offset)
            self.progressed_at = time.monotonic()
            self._start_soon()

        def finished(task: asyncio.Task[None]) -> None:
            self.in_flight.discard(task)
            for lane, record in unsettled.values():
                self._release(lane, record)
            if not task.cancelled() and (error := task.exception()):
                self._fail(error)
            self._start_soon()

        self.in_flight.add(task := asyncio.create_task(self._handling.handle([each for _, each in taken], settle)))
        task.add_done_callback(finished)
        self.in_hand += len(taken)

    def _release(self, lane: Hashable, record: ConsumerRecord) -> None:
        self._lanes.done(lane, record)
        self.in_hand -= 1


async def _as_fetched(record: ConsumerRecord) -> StreamMessage[Any]:
    return StreamMessage(raw_message=record, body=b"", correlation_id="-", message_id="-")


async def _record(message: StreamMessage[Any]) -> Any:
    return message.raw_message
