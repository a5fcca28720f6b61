"""The client that other services use. It loads aiokafka and the messages, and none of the workers' dependencies."""

import asyncio
import logging
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager
from typing import Self

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError, TopicAuthorizationFailedError
from google.protobuf.message import Message

from veche_schemas.connections import Consumer
from veche_schemas.errors import CannotStart, Invalid
from veche_schemas.kafka import KafkaSettings
from veche_schemas.producer import Outgoing, open_producer, send
from veche_schemas.topics import COMMAND_HEADER, DIGEST_HEADER, TRACE_HEADER, digest, sending_key, task_key
from veche_schemas.v1.memory_command_pb2 import MemoryCommand, MemoryEvent
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.task_command_pb2 import Cancel, Feedback, TaskCommand
from veche_schemas.v1.task_pb2 import Task

DEFAULT_TIMEOUT_SECONDS = 900

_Waiter = tuple[bytes, asyncio.Future[bytes]]

log = logging.getLogger(__name__)


class Client:
    """An async context manager, safe for many concurrent calls. With `tenant` it uses that tenant's own topics.

    A call that times out raises TimeoutError, and its message may still take effect. Repeat it with the same object,
    which by then has its id, to get the one answer.
    """

    def __init__(self, kafka: str | KafkaSettings | None = None, *, tenant: str | None = None) -> None:
        self._settings = KafkaSettings(kafka=kafka) if isinstance(kafka, str) else kafka or KafkaSettings()
        self._tenant = tenant
        self._topics = self._settings.topics.of(tenant) if tenant else self._settings.topics
        self._answer_topics = self._topics.results, self._topics.memory_events
        self._waiting: defaultdict[tuple[str, bytes], list[_Waiter]] = defaultdict(list)
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        connection = self._settings.connection()
        async with AsyncExitStack() as stack:
            try:
                self._producer = await stack.enter_async_context(open_producer(self._settings))
                consumer = Consumer(**connection, enable_auto_commit=False, auto_offset_reset="earliest")
                stack.push_async_callback(consumer.stop)
                await consumer.start()
                await self._read_from_now(consumer)
            except KafkaError as error:
                raise CannotStart(f"VECHE_KAFKA: {error}") from error
            stack.callback(asyncio.create_task(self._listen(consumer)).cancel)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def submit(
        self,
        task: Task,
        *,
        seconds: float = DEFAULT_TIMEOUT_SECONDS,
        traceparent: str = "",
        headers: Mapping[str, bytes] | None = None,
        sent: Callable[[], object] = lambda: None,
    ) -> Result:
        """Sends the task, giving it an id if it has none, and waits up to `seconds` for its result.

        `headers` go on the Kafka message. `sent` is called once Kafka has the task.
        """
        if task.reply_topic:
            raise Invalid("this client waits on the results topic", field="reply_topic")
        task.id, task.tenant = task.id or uuid.uuid4().hex, self._tenant or task.tenant
        with self._expecting(self._topics.results, task_key(task.tenant, task.id), digest(task)) as answer:
            async with asyncio.timeout(seconds):
                headers = {TRACE_HEADER: traceparent.encode(), **(headers or {})}
                await self._send(self._topics.tasks, sending_key(task.tenant, task), task, headers)
                sent()
                return Result.FromString(await answer)

    async def send(self, task: Task, *, seconds: float = 60, headers: Mapping[str, bytes] | None = None) -> None:
        """Returns once Kafka has the task, which needs an id. Its result is for someone else to read."""
        async with asyncio.timeout(seconds):
            await self._send(self._topics.tasks, sending_key(self._tenant or task.tenant, task), task, headers)

    async def execute(
        self,
        command: MemoryCommand,
        *,
        seconds: float = DEFAULT_TIMEOUT_SECONDS,
        headers: Mapping[str, bytes] | None = None,
    ) -> MemoryEvent:
        """Sends a memory command, giving it an id if it has none, and waits up to `seconds` for its receipts."""
        command.id, command.tenant = command.id or uuid.uuid4().hex, self._tenant or command.tenant
        with self._expecting(self._topics.memory_events, task_key(command.tenant, command.id)) as answer:
            async with asyncio.timeout(seconds):
                await self._send(self._topics.memory_commands, command.tenant.encode(), command, headers)
                return MemoryEvent.FromString(await answer)

    async def cancel(self, tenant: str, task_id: str) -> None:
        """Asks for a task to stop. Its result says whether the request came in time."""
        await self.command(TaskCommand(tenant=tenant, task_id=task_id, cancel=Cancel()))

    async def feedback(self, tenant: str, task_id: str, *, correct: bool) -> None:
        """Says whether a task's result was right. The first feedback on a task stands."""
        await self.command(TaskCommand(tenant=tenant, task_id=task_id, feedback=Feedback(correct=correct)))

    async def command(
        self, command: TaskCommand, *, seconds: float = 60, headers: Mapping[str, bytes] | None = None
    ) -> None:
        """Returns once Kafka has the command."""
        async with asyncio.timeout(seconds):
            await self._send(self._topics.task_commands, task_key(command.tenant, command.task_id), command, headers)

    async def _send(self, topic: str, key: bytes, message: Message, headers: Mapping[str, bytes] | None = None) -> None:
        value, limit = message.SerializeToString(), self._settings.largest_value
        if len(value) > limit:
            raise Invalid(f"is {len(value):,} bytes, and Kafka takes {limit:,} (see VECHE_KAFKA_MESSAGE_BYTES)")
        await send(self._producer, Outgoing(topic, value, key, headers or {}))

    @contextmanager
    def _expecting(self, topic: str, key: bytes, content: bytes = b"") -> Iterator[asyncio.Future[bytes]]:
        waiter: _Waiter = content, asyncio.get_running_loop().create_future()
        waiters = self._waiting[topic, key]
        waiters.append(waiter)
        try:
            yield waiter[1]
        finally:
            waiters.remove(waiter)
            if not waiters:
                del self._waiting[topic, key]

    async def _read_from_now(self, consumer: AIOKafkaConsumer) -> None:
        """Fixes the position before anything is sent, so that no answer can slip past."""
        if missing := set(self._answer_topics) - await consumer.topics():
            raise CannotStart(f"Kafka has no topic {min(missing)}. Run `veche setup`.")
        partitions = [
            TopicPartition(topic, number)
            for topic in self._answer_topics
            for number in await self._producer.partitions_for(topic)
        ]
        consumer.assign(partitions)
        for partition, end in (await consumer.end_offsets(partitions)).items():
            consumer.seek(partition, end)

    async def _read_new_partitions(self, consumer: AIOKafkaConsumer) -> None:
        """From their start, since an answer may be there already. A new assignment forgets the others' positions."""
        known = consumer.assignment()
        partitions = {
            TopicPartition(topic, number)
            for topic in self._answer_topics
            for number in consumer.partitions_for_topic(topic) or ()
        }
        if partitions - known:
            positions = {partition: await consumer.position(partition) for partition in known}
            consumer.assign([*partitions | known])
            for partition, position in positions.items():
                consumer.seek(partition, position)

    async def _listen(self, consumer: AIOKafkaConsumer) -> None:
        """Waits out an outage, and says so once. A refusal would not pass, so the waiting calls raise it."""
        failing = False
        while True:
            try:
                await self._read_new_partitions(consumer)
                fetched = await consumer.getmany(timeout_ms=1000)
            except KafkaError as error:
                if isinstance(error, TopicAuthorizationFailedError):
                    self._fail_waiting(CannotStart(f"Kafka refuses to let this user read the answers: {error}"))
                if not failing:
                    log.warning("cannot read answers from Kafka (%s), and will keep trying", type(error).__name__)
                failing = True
                await asyncio.sleep(1)
                continue
            failing = False
            for records in fetched.values():
                for record in records:
                    self._hand_over(record)

    def _fail_waiting(self, error: Exception) -> None:
        for waiters in self._waiting.values():
            for _, answer in waiters:
                if not answer.done():
                    answer.set_exception(error)

    def _hand_over(self, record: ConsumerRecord) -> None:
        headers = dict(record.headers)
        key = record.key if record.topic == self._topics.results else headers.get(COMMAND_HEADER, b"")
        answered = headers.get(DIGEST_HEADER)
        for content, answer in self._waiting.get((record.topic, key), ()):
            if answered in (None, content) and not answer.done():
                answer.set_result(record.value)
