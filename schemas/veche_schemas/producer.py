"""Producing to Kafka without losing a message and without hanging on the way out."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, KafkaTimeoutError

from veche_schemas.connections import Producer
from veche_schemas.errors import CannotStart
from veche_schemas.kafka import KafkaSettings

RawHeader = tuple[str, bytes | None]

_RETRY_SECONDS = 0.5
_STOP_SECONDS = 3
_LOOKS, _LOOK_SECONDS = 4, 0.1
# Kafka's protocol calls these retriable, and aiokafka does not: REPLICA_NOT_AVAILABLE, NETWORK_EXCEPTION,
# COORDINATOR_LOAD_IN_PROGRESS, LISTENER_NOT_FOUND, FENCED_LEADER_EPOCH, UNKNOWN_LEADER_EPOCH and
# THROTTLING_QUOTA_EXCEEDED. The last is ILLEGAL_SASL_STATE, which follows a refused token, and a new one may pass.
_ALSO_RETRIABLE = 9, 13, 14, 72, 74, 75, 89, 34

log = logging.getLogger(__name__)


@asynccontextmanager
async def open_producer(settings: KafkaSettings) -> AsyncIterator[AIOKafkaProducer]:
    # Idempotence stays off. Every reader tolerates a repeat, and with it on, a broker's outage blocks for good.
    producer = Producer(
        **settings.connection(),
        acks="all",
        max_batch_size=min(256 * 1024, settings.largest_value),
        max_request_size=settings.kafka_message_bytes,
        request_timeout_ms=15_000,
    )
    try:
        try:
            await producer.start()
        except KafkaError as error:
            raise CannotStart(f"VECHE_KAFKA: cannot connect to {settings.kafka}: {type(error).__name__}") from error
        yield producer
    finally:
        try:
            await asyncio.wait_for(producer.stop(), _STOP_SECONDS)
        except TimeoutError:
            log.warning("closed the producer without an answer from Kafka")


class Outgoing(NamedTuple):
    topic: str
    value: bytes | None
    key: bytes | None = None
    headers: Mapping[str, bytes | None] = {}  # Empty ones are left out.
    timestamp_ms: int | None = None
    echoed: Sequence[RawHeader] = ()  # Another message's headers, which go before ours just as they are.


async def send(producer: AIOKafkaProducer, *messages: Outgoing, wait_for_topics: bool = True) -> None:
    """Returns once every in-sync replica has the messages, waiting out an outage. That may send some twice.

    Raises CannotStart if Kafka refuses one, or has no such topic and that is not to be waited for.
    """
    warned = False
    while True:
        if not wait_for_topics:
            await _require_topics(producer, {message.topic for message in messages})
        try:
            await asyncio.gather(*[await _enqueue(producer, message) for message in messages])
        except KafkaError as error:
            if not _is_retriable(error):
                topics = " or ".join(sorted({message.topic for message in messages}))
                raise CannotStart(f"Kafka refuses to write to {topics}: {type(error).__name__}") from error
            if not warned:
                log.warning("cannot write to Kafka (%s), and will keep trying", type(error).__name__)
            warned = True
            producer.client.force_metadata_update()
            await asyncio.sleep(_RETRY_SECONDS)
        else:
            return


async def _require_topics(producer: AIOKafkaProducer, topics: set[str]) -> None:
    """While Kafka is away, no topic counts as missing.

    One answer is not enough: its request may have left before the topic was added, or its broker may be behind.
    """
    client = producer.client
    for look in range(_LOOKS + 1):
        if not (missing := [topic for topic in topics if client.cluster.partitions_for_topic(topic) is None]):
            return
        if look == _LOOKS:
            raise CannotStart(f"Kafka has no topic {min(missing)}, or hides it from this user.")
        await asyncio.sleep(look * _LOOK_SECONDS)
        for topic in missing:
            client.add_topic(topic)
        if not await client.force_metadata_update():
            return


def _is_retriable(error: KafkaError) -> bool:
    return error.retriable or isinstance(error, KafkaTimeoutError) or getattr(error, "errno", 0) in _ALSO_RETRIABLE


def _enqueue(producer: AIOKafkaProducer, message: Outgoing) -> Awaitable[Awaitable[object]]:
    topic, value, key, headers, timestamp_ms, echoed = message
    present = [*echoed, *((name, content) for name, content in headers.items() if content)]
    return producer.send(topic, value, key=key, headers=present, timestamp_ms=timestamp_ms)  # type: ignore[no-any-return]
