"""Everything that a worker writes to Kafka. Each method returns once the broker has all of it."""

from collections.abc import Iterator

from aiokafka import AIOKafkaProducer, ConsumerRecord

from veche_consumers.kafka.fitting import fit
from veche_consumers.kafka.headers import headers_for, size_of, without_credentials
from veche_consumers.kafka.spans import send_in_spans
from veche_consumers.settings import Settings
from veche_pipeline.flow.dispatch import Dispatch
from veche_schemas.producer import Outgoing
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


class Publisher:
    def __init__(self, producer: AIOKafkaProducer, settings: Settings) -> None:
        self._producer = producer
        self._topics = settings.topics
        self._limit = settings.largest_value
        self._own = {caller.tenant: self._topics.of(caller.tenant) for caller in settings.tenant_topics}

    async def publish(self, dispatch: Dispatch) -> None:
        await send_in_spans(self._producer, *self._messages(dispatch))

    async def announce(self, event: MemoryEvent) -> None:
        """A tenant with topics of its own hears of its memory there as well."""
        headers = {COMMAND_HEADER: task_key(event.tenant, event.command_id) if event.command_id else None}
        value = fit(event, self._limit)
        for topics in filter(None, (self._topics, self._own.get(event.tenant))):
            await send_in_spans(self._producer, Outgoing(topics.memory_events, value, event.tenant.encode(), headers))

    async def send_dead_letter(self, record: ConsumerRecord, letter: DeadLetter) -> None:
        letter.topic, letter.partition, letter.offset = record.topic, record.partition, record.offset
        letter.sent_at.FromMilliseconds(max(record.timestamp, 0))
        letter.cause = letter.cause[:_LONGEST_CAUSE]
        original = DeadLetter(value=record.value, key=record.key, headers=without_credentials(record.headers))
        letter.null_value, letter.truncated = (
            record.value is None,
            letter.ByteSize() + original.ByteSize() > self._limit,
        )
        if not letter.truncated:
            letter.MergeFrom(original)
        key = record.key and record.key[:_LONGEST_KEY]
        await send_in_spans(self._producer, Outgoing(self._topics.dead, letter.SerializeToString(), key))

    def _messages(self, dispatch: Dispatch) -> Iterator[Outgoing]:
        key = task_key(dispatch.tenant, dispatch.task_id)
        for envelope in dispatch.envelopes:
            yield Outgoing(self._topics.role(envelope.receiver), self._serialized(envelope))
        if dispatch.critique is not None:
            own = self._own.get(dispatch.tenant)
            topics = own if own and dispatch.reply_topic == own.results else self._topics
            yield Outgoing(topics.critiques, fit(dispatch.critique, self._limit), key=key)
        if (result := dispatch.result) is not None:
            address = dispatch.return_address or _NO_ADDRESS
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
