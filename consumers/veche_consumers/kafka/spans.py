"""Spans for the messages that a worker handles and sends, as OpenTelemetry's conventions for Kafka describe them.

They leave out a message's key, since a producer may have put anything there.
"""

import asyncio
from collections.abc import Coroutine
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from aiokafka import AIOKafkaProducer, ConsumerRecord
from opentelemetry.trace import SpanKind, get_current_span

from veche_consumers.kafka.batches import Handler
from veche_pipeline.core.tracing import Attributes, context_of, is_tracing, traced, traceparent_of
from veche_schemas.producer import Outgoing, send
from veche_schemas.topics import TRACE_HEADER


def in_spans(handle: Handler, group: str) -> Handler:
    """Each message is handled in a span under its `traceparent` header. Without tracing, this is `handle` itself."""

    async def handle_in_span(record: ConsumerRecord) -> None:
        with processing(record, group):
            await handle(record)

    return handle_in_span if is_tracing() else handle


def processing(record: ConsumerRecord, group: str) -> AbstractContextManager[object]:
    if not is_tracing():
        return nullcontext()
    traceparent = (dict(record.headers).get(TRACE_HEADER) or b"").decode(errors="replace")
    attributes = {
        **_operation("process", record.topic),
        "messaging.consumer.group.name": group,
        "messaging.destination.partition.id": str(record.partition),
        "messaging.kafka.offset": record.offset,
    }
    return traced(f"process {record.topic}", attributes, kind=SpanKind.CONSUMER, parent=context_of(traceparent))


def send_in_spans(producer: AIOKafkaProducer, *messages: Outgoing) -> Coroutine[Any, Any, object]:
    """Like `send`. Within a trace, each message gets a span, and a header by which its consumer can join the trace."""
    if is_tracing() and get_current_span().get_span_context().is_valid:
        return _send_each(producer, messages)
    return send(producer, *messages)


async def _send_each(producer: AIOKafkaProducer, messages: tuple[Outgoing, ...]) -> None:
    async def send_one(message: Outgoing) -> None:
        with traced(f"send {message.topic}", _operation("send", message.topic), kind=SpanKind.PRODUCER) as span:
            headers = {**message.headers, TRACE_HEADER: traceparent_of(span).encode()}
            await send(producer, message._replace(headers=headers))

    await asyncio.gather(*map(send_one, messages))


def _operation(name: str, topic: str) -> Attributes:
    return {
        "messaging.system": "kafka",
        "messaging.operation.name": name,
        "messaging.operation.type": name,
        "messaging.destination.name": topic,
    }
