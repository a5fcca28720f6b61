"""Producing to Kafka without losing a message and without hanging on the way out."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, KafkaTimeoutError, UnknownTopicOrPartitionError

from veche_schemas.broken_sockets import survive_broken_sockets
from veche_schemas.errors import CannotStart
from veche_schemas.kafka import KafkaSettings

_RETRY_SECONDS = 0.5
_STOP_SECONDS = 3


@asynccontextmanager
async def open_producer(settings: KafkaSettings) -> AsyncIterator[AIOKafkaProducer]:
    survive_broken_sockets()
    # Idempotence stays off. Every reader tolerates a repeat, and with it on, a broker's outage blocks for good.
    producer = AIOKafkaProducer(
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
        with suppress(TimeoutError):
            await asyncio.wait_for(producer.stop(), _STOP_SECONDS)


async def send(
    producer: AIOKafkaProducer,
    topic: str,
    value: bytes,
    *,
    key: bytes | None,
    headers: Mapping[str, bytes | None] = {},
    timestamp_ms: int | None = None,
) -> None:
    """Returns once every in-sync replica has the message, waiting out an outage. Empty headers are left out."""
    present = [(name, content) for name, content in headers.items() if content]
    while True:
        try:
            await producer.send_and_wait(topic, value, key=key, headers=present, timestamp_ms=timestamp_ms)
        except KafkaError as error:
            if not (error.retriable or isinstance(error, KafkaTimeoutError | UnknownTopicOrPartitionError)):
                raise CannotStart(f"Kafka refuses to write to {topic}: {type(error).__name__}") from error
            await asyncio.sleep(_RETRY_SECONDS)
        else:
            return
