"""Reading the dead letters, and sending one again."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError, OffsetOutOfRangeError
from google.protobuf.message import DecodeError

from veche_consumers.kafka.headers import raw
from veche_consumers.kafka.topic_settings import require_producers_times
from veche_consumers.kafka.topics import require_topics
from veche_consumers.settings import Settings
from veche_pipeline.core.roles import ROLES_AFTER_RESULT
from veche_pipeline.ledger.tasks import Tasks
from veche_schemas.connections import Consumer
from veche_schemas.errors import CannotStart, Invalid
from veche_schemas.producer import Outgoing, open_producer, send
from veche_schemas.topics import task_key
from veche_schemas.v1.dead_letter_pb2 import DeadLetter
from veche_schemas.v1.task_pb2 import Task


@dataclass(frozen=True)
class StoredLetter:
    id: str  # Its partition and offset among the dead letters.
    key: bytes | None
    letter: DeadLetter

    @property
    def is_an_inputs(self) -> bool:
        """Whether only its input can try it again. A task that an event became is followed like any other."""
        return bool(self.letter.input) and (self.letter.undelivered or not self.letter.task_id)


@dataclass(frozen=True)
class DeadLetters:
    settings: Settings
    consumer: AIOKafkaConsumer
    producer: AIOKafkaProducer

    async def all(self) -> AsyncIterator[StoredLetter]:
        """Those that were there when reading began."""
        topic = self.settings.topics.dead
        partitions = [TopicPartition(topic, number) for number in sorted(await self.producer.partitions_for(topic))]
        starts, ends = await self.consumer.beginning_offsets(partitions), await self.consumer.end_offsets(partitions)
        for at in partitions:
            async for record in self._read(at, starts[at], ends[at]):
                yield StoredLetter(f"{at.partition}:{record.offset}", record.key, _letter_in(record))

    async def resend(self, stored_letter: StoredLetter, tasks: Tasks) -> str:
        """Says what was sent. The original's time goes with it, so that an erasure since then still applies."""
        letter = stored_letter.letter
        if letter.malformed:
            raise Invalid("the message is malformed, so its producer must send a correct one")
        if letter.task_id and letter.role not in ROLES_AFTER_RESULT:
            return await self._follow_up(letter, tasks)
        if letter.task_id:
            await tasks.reopen_writeback(letter.tenant, letter.task_id)
        original = await self.original(stored_letter)
        again = Outgoing(
            letter.topic, original.value, original.key, timestamp_ms=original.timestamp, echoed=original.headers
        )
        await send(self.producer, again)
        return f"sent to {letter.topic}"

    async def _follow_up(self, letter: DeadLetter, tasks: Tasks) -> str:
        """A task has one result, and this one's is its failure. So it runs again as a new task that follows it.

        A follower that failed has reopened its case, so the new task follows that case.
        """
        stored = await tasks.find(letter.tenant, letter.task_id)
        if stored is None or not stored.brief.HasField("task"):
            raise Invalid("its task was erased, or retention has removed it")
        task: Task = stored.brief.task
        task.id, task.follows = f"{task.id}.again", task.follows or task.id
        task.ClearField("deadline")
        topic = self.settings.topics.tasks
        address = stored.brief.return_address
        headers = () if address.topic else raw(address.headers)  # An event's sender is answered as the case's.
        sent_at = stored.brief.sent_at.ToMilliseconds()
        again = Outgoing(
            topic, task.SerializeToString(), task_key(task.tenant, task.id), timestamp_ms=sent_at, echoed=headers
        )
        await send(self.producer, again)
        return f"sent to {topic} as task {task.id}"

    async def original(self, stored_letter: StoredLetter) -> ConsumerRecord:
        """The message as it was first read. Raises Invalid if it is gone."""
        letter = stored_letter.letter
        if not letter.truncated:
            return _record_in(letter, letter.key if letter.HasField("key") else stored_letter.key)
        at = TopicPartition(letter.topic, letter.partition)
        gone = Invalid("it was too large to copy, and retention has removed the original")
        try:
            async for record in self._read(at, letter.offset, letter.offset + 1):
                return record
        except OffsetOutOfRangeError as error:
            raise gone from error
        raise gone

    async def _read(self, at: TopicPartition, start: int, end: int) -> AsyncIterator[ConsumerRecord]:
        self.consumer.assign([at])
        self.consumer.seek(at, start)
        while await self.consumer.position(at) < end:
            for record in (await self.consumer.getmany(timeout_ms=1000)).get(at, ()):
                if record.offset < end:
                    yield record


def _record_in(letter: DeadLetter, key: bytes | None) -> ConsumerRecord:
    value = None if letter.null_value else letter.value
    return ConsumerRecord(
        *(letter.topic, letter.partition, letter.offset),
        timestamp=letter.sent_at.ToMilliseconds(),
        timestamp_type=0,
        key=key,
        value=value,
        checksum=None,
        serialized_key_size=len(key or b""),
        serialized_value_size=len(letter.value),
        headers=raw(letter.headers),
    )


def _letter_in(record: ConsumerRecord) -> DeadLetter:
    """A record that is no dead letter is listed as a malformed one, so that someone learns who writes to the topic."""
    try:
        return DeadLetter.FromString(record.value or b"")
    except DecodeError:
        letter = DeadLetter(topic=record.topic, partition=record.partition, offset=record.offset, malformed=True)
        letter.cause = "This record is not a DeadLetter. Something other than Veche writes to this topic."
        letter.sent_at.FromMilliseconds(max(record.timestamp, 0))
        return letter


@asynccontextmanager
async def open_dead_letters(settings: Settings) -> AsyncIterator[DeadLetters]:
    await require_topics(settings)
    await require_producers_times(settings)
    consumer = Consumer(**settings.connection(), enable_auto_commit=False, auto_offset_reset="none")
    try:
        async with open_producer(settings) as producer, consumer:
            yield DeadLetters(settings, consumer, producer)
    except KafkaError as error:
        raise CannotStart(f"VECHE_KAFKA: cannot read the dead letters: {type(error).__name__}") from error
