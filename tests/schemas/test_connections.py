import asyncio

import pytest
import uvloop
from aiokafka import AIOKafkaProducer
from aiokafka.admin import NewPartitions
from aiokafka.conn import AIOKafkaConnection
from aiokafka.errors import for_code
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.protocol.produce import ProduceRequest

from tests.support.deployment import until
from tests.support.samples import ticket
from veche_consumers.kafka.topics import admin_client
from veche_schemas.connections import Producer
from veche_schemas.errors import CannotStart
from veche_schemas.producer import Outgoing, open_producer, send

NETWORK_EXCEPTION, TOPIC_AUTHORIZATION_FAILED = 13, 29


def test_a_socket_that_just_closed_is_replaced_before_uvloop_can_refuse_it(kafka):
    async def twice():
        async with Producer(bootstrap_servers=kafka) as producer:
            broken = await producer.client._get_conn(1)
            broken._writer.transport.abort()
            return broken, await producer.client._get_conn(1), await producer.client.send(1, MetadataRequest([]))

    broken, used, answer = uvloop.run(twice())
    assert used is not broken
    assert answer.brokers


async def test_a_client_leaves_the_aiokafka_of_its_process_as_it_was(deployment):
    async with (await deployment.set_up()).client(), AIOKafkaProducer(bootstrap_servers=deployment.kafka) as theirs:
        methods = [*vars(AIOKafkaConnection).values(), *vars(type(theirs.client)).values()]
    assert {each.__module__.split(".")[0] for each in methods if hasattr(each, "__code__")} == {"aiokafka"}


async def send_answered_first_with(deployment, code):
    async with open_producer((await deployment.set_up()).settings()) as producer:
        really_send, codes = producer.client.send, [code]

        async def answer(node, request, **options):
            response = await really_send(node, request, **options)
            if isinstance(request, ProduceRequest) and codes:
                ((topic, ((partition, error, *rest),)),) = response.topics
                response.topics = [(topic, [(partition, error or codes.pop(), *rest)])]
            return response

        producer.client.send = answer
        await send(producer, Outgoing(deployment.topics.results, b"value"))


async def test_a_topic_is_not_taken_for_missing_because_another_was_being_looked_up(deployment):
    async with open_producer((await deployment.set_up()).settings()) as producer:
        asked, topics = asyncio.Event(), deployment.topics
        await send(producer, Outgoing(topics.tasks, b"first"))
        connection = await producer.client._get_conn(1)
        really_send = connection.send

        def note(request, **options):
            asked.set()
            return really_send(request, **options)

        connection.send = note
        producer.client.add_topic(topics.dead)
        await asked.wait()
        await send(producer, Outgoing(topics.results, b"reply"), wait_for_topics=False)
        with pytest.raises(CannotStart, match="no topic absent"):
            await send(producer, Outgoing("absent", b"reply"), wait_for_topics=False)
    assert await deployment.count(topics.results) == 1


async def test_a_network_exception_is_retried(deployment):
    assert not for_code(NETWORK_EXCEPTION).retriable
    await send_answered_first_with(deployment, NETWORK_EXCEPTION)
    assert await deployment.count(deployment.topics.results) == 2


async def test_a_refusal_is_not_retried(deployment):
    with pytest.raises(CannotStart, match="refuses to write"):
        await send_answered_first_with(deployment, TOPIC_AUTHORIZATION_FAILED)


async def add_partitions(deployment, topic):
    async with admin_client(deployment.settings()) as admin:
        await admin.create_partitions({topic: NewPartitions(6)})
    deployment.options["partitions"] = 6


async def test_a_worker_reads_partitions_that_were_added_to_the_tasks_topic(deployment):
    async with (await deployment.set_up()).worker(["intake"]) as worker:
        await add_partitions(deployment, deployment.topics.tasks)
        await until(lambda: len(worker.health.consumers[0].client.assignment()) == 6, 60)
        await deployment.produce(deployment.topics.tasks, ticket(), partition=5)
        await until(lambda: worker.runtime.tasks.result("acme", "t1"))


async def test_a_running_client_reads_partitions_that_were_added_to_the_results_topic(deployment):
    async with (await deployment.set_up()).client() as client:
        await add_partitions(deployment, deployment.topics.results)
        async with deployment.worker(["intake"]):
            results = await asyncio.gather(*(client.submit(ticket(f"t{n}"), seconds=60) for n in range(20)))
    assert all("high" in result.answer for result in results)
    assert {record.partition for record in await deployment.records(deployment.topics.results)} - {0, 1}
