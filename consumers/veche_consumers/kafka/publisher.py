"""Everything that a worker writes to Kafka. Each method returns once the broker has all of it."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import starmap

import structlog
from aiokafka import AIOKafkaProducer, ConsumerRecord

from veche_consumers.kafka.fitting import fit
from veche_consumers.kafka.headers import headers_for, size_of, without_credentials
from veche_consumers.kafka.replies import Replies, Reply, undelivered
from veche_consumers.kafka.spans import send_in_spans
from veche_consumers.runtime import Runtime
from veche_pipeline.core import metrics
from veche_pipeline.core.outages import is_outage
from veche_pipeline.core.retry import is_transient, retry
from veche_pipeline.flow.dispatch import Dispatch
from veche_schemas.errors import CannotStart, Invalid
from veche_schemas.producer import Outgoing, send
from veche_schemas.topics import COMMAND_HEADER, DIGEST_HEADER, TRACE_HEADER, task_key
from veche_schemas.v1.dead_letter_pb2 import DeadLetter
from veche_schemas.v1.envelope_pb2 import Envelope
from veche_schemas.v1.memory_command_pb2 import MemoryEvent
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.return_address_pb2 import ReturnAddress

LARGEST_INLINE_PAYLOAD = 64 * 1024
_LONGEST_CAUSE = 1000
_LONGEST_KEY = 1000
_NO_ADDRESS = ReturnAddress()

log = structlog.get_logger()


class Publisher:
    def __init__(self, producer: AIOKafkaProducer, runtime: Runtime) -> None:
        settings = runtime.settings
        self._producer, self._replies = producer, Replies(runtime)
        self._topics = settings.topics
        self._limit = settings.largest_value
        self._own = {caller.tenant: self._topics.of(caller.tenant) for caller in settings.tenant_topics}
        self._reply_topics = {"", *settings.reply_topics, *(topics.results for topics in self._own.values())}

    async def publish(self, *dispatches: Dispatch, patient: bool = True) -> None:
        """A reply that its topic or the registry refuses becomes a dead letter, since it must stop no worker.

        Unless it is `patient`, it raises Unavailable while a reply waits for the registry.
        """
        addressed = [each if self._has_address(each) else await self._readdressed(each) for each in dispatches]
        if messages := [message for dispatch in addressed for message in self._messages(dispatch)]:
            await send_in_spans(self._producer, *messages)
        if replies := [reply for dispatch in addressed for reply in Replies.owed(dispatch)]:
            await retry(partial(self._reply, replies), is_transient if patient else is_outage)

    async def send_replies(self, replies: Sequence[Reply]) -> None:
        """Raises Invalid if any is refused. Some may have been sent."""
        messages = [await self._replies.message(reply) for reply in replies]
        try:
            await send(self._producer, *messages, wait_for_topics=False)
        except CannotStart as refusal:
            raise Invalid(str(refusal)) from refusal

    async def announce(self, event: MemoryEvent) -> None:
        """A tenant with topics of its own hears of its memory there as well."""
        headers = {COMMAND_HEADER: task_key(event.tenant, event.command_id) if event.command_id else None}
        value = fit(event, self._limit)
        for topics in filter(None, (self._topics, self._own.get(event.tenant))):
            await send_in_spans(self._producer, Outgoing(topics.memory_events, value, event.tenant.encode(), headers))

    async def send_dead_letter(self, record: ConsumerRecord, letter: DeadLetter) -> None:
        letter.topic, letter.partition, letter.offset = record.topic, record.partition, record.offset
        letter.sent_at.FromMilliseconds(max(record.timestamp, 0))
        letter.cause, letter.null_value = letter.cause[:_LONGEST_CAUSE], record.value is None
        original = DeadLetter(value=record.value, key=record.key, headers=without_credentials(record.headers))
        letter.truncated = letter.ByteSize() + original.ByteSize() > self._limit
        if not letter.truncated:
            letter.MergeFrom(original)
        await self._send_letter(letter, record.key)

    async def send_dead_letters(self, letters: Sequence[tuple[ConsumerRecord, DeadLetter]]) -> None:
        if letters:
            await asyncio.gather(*starmap(self.send_dead_letter, letters))

    async def _send_letter(self, letter: DeadLetter, key: bytes | None) -> None:
        message = Outgoing(self._topics.dead, letter.SerializeToString(), key and key[:_LONGEST_KEY])
        await send_in_spans(self._producer, message)
        metrics.DEAD_LETTERS.labels(letter.role).inc()
        log.error("dead letter", role=letter.role, topic=letter.topic, partition=letter.partition, offset=letter.offset)

    async def _reply(self, replies: Sequence[Reply]) -> None:
        try:
            await self.send_replies(replies)
        except Invalid as refusal:
            if len(replies) > 1:
                await asyncio.gather(*(self._reply([reply]) for reply in replies))
            else:
                letter = undelivered(replies[0], str(refusal)[:_LONGEST_CAUSE], self._limit)
                await self._send_letter(letter, letter.key or None)

    def _has_address(self, dispatch: Dispatch) -> bool:
        """An erasure leaves of an event's address only its topic, which does not take a bare Result."""
        return dispatch.reply_topic in self._reply_topics or bool(dispatch.digest or dispatch.result is None)

    async def _readdressed(self, dispatch: Dispatch) -> Dispatch:
        address = await retry(partial(self._replies.address_on, dispatch.reply_topic))
        return replace(dispatch, reply_topic="", return_address=address)

    def _messages(self, dispatch: Dispatch) -> Iterator[Outgoing]:
        key = task_key(dispatch.tenant, dispatch.task_id)
        for envelope in dispatch.envelopes:
            yield Outgoing(self._topics.role(envelope.receiver), self._serialized(envelope))
        if dispatch.critique is not None:
            own = self._own.get(dispatch.tenant)
            topics = own if own and dispatch.reply_topic == own.results else self._topics
            yield Outgoing(topics.critiques, fit(dispatch.critique, self._limit), key=key)
        address = dispatch.return_address or _NO_ADDRESS
        if (result := dispatch.result) is not None and not address.topic:
            echoed = headers_for(address)
            if len(result) > (room := self._limit - size_of(echoed)):
                result = fit(Result.FromString(result), room)
            ours = {DIGEST_HEADER: dispatch.digest, TRACE_HEADER: address.traceparent.encode()}
            yield Outgoing(dispatch.reply_topic or self._topics.results, result, key, ours, echoed=echoed)

    def _serialized(self, envelope: Envelope) -> bytes:
        """A large payload stays in the ledger, where the receiver finds it by the envelope's address."""
        value = envelope.SerializeToString()
        if len(value) <= min(LARGEST_INLINE_PAYLOAD, self._limit):
            return value
        reference = Envelope.FromString(value)
        reference.ClearField("payload")
        reference.ClearField("memory_ids")
        return reference.SerializeToString()
