"""A task's headers come back on its result, whoever ends the task."""

import asyncio

from tests.support.deployment import until
from tests.support.samples import question, ticket
from veche_consumers.kafka.dead_letters import open_dead_letters
from veche_consumers.kafka.headers import raw, return_address
from veche_pipeline.flow.accepting import Acceptor
from veche_schemas.enums import short_name
from veche_schemas.v1.dead_letter_pb2 import DeadLetter
from veche_schemas.v1.memory_command_pb2 import MemoryCommand
from veche_schemas.v1.result_pb2 import Result

TRACE = b"00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
KEPT = [("correlation-id", b"\xff\x00c1"), ("hop", b"a"), ("hop", b"b"), ("empty", b""), ("null", None)]
SENT = [*KEPT, ("Content-Type", b"x"), ("Authorization", b"Bearer hunter2"), ("veche-digest", b"0"), ("ce_id", b"1")]


async def results(deployment, count):
    await until(lambda: has(deployment, count))
    return await deployment.records(deployment.topics.results)


async def has(deployment, count):
    return await deployment.count(deployment.topics.results) >= count


def echoed(record):
    return [header for header in record.headers if header[0] not in ("veche-digest", "traceparent")]


async def test_every_ending_and_every_copy_has_the_headers(deployment):
    tasks = ticket("by-intake"), question("by-synthesis"), ticket("rejected", ask=["nonsense(t)"])
    headers = [*SENT, ("traceparent", TRACE)]
    async with (await deployment.set_up()).worker() as worker:
        await deployment.produce(deployment.topics.tasks, *tasks, headers=headers)
        await results(deployment, 3)
        await deployment.produce(deployment.topics.tasks, *tasks, headers=headers)
        await results(deployment, 6)
        # The message that ended the task comes again.
        (last,) = await deployment.records(deployment.topics.role("synthesis"))
        await deployment.produce(last.topic, last.value)
        records = await results(deployment, 7)
        stored = await worker.runtime.pool.fetch("SELECT brief FROM tasks")

    assert all(echoed(record) == KEPT for record in records)
    assert all(dict(record.headers)["traceparent"][:35] == TRACE[:35] for record in records)
    assert len({(record.key, record.value, record.headers) for record in records}) == 3
    assert not any(b"hunter2" in row["brief"] for row in stored)


async def test_the_sweeper_answers_with_the_headers_and_so_does_a_retry_with_its_own(deployment):
    async with (await deployment.set_up()).worker(["intake"]) as worker, deployment.client() as client:
        await deployment.produce(deployment.topics.tasks, question(), headers=KEPT)
        await until(lambda: worker.runtime.tasks.find("acme", "t1"))
        await deployment.produce(deployment.topics.tasks, question(), headers=[("correlation-id", b"retry")])
        await until(lambda: worker.health.consumers[0].in_flight)
        await client.cancel("acme", "t1")
        records = await results(deployment, 2)

    assert {short_name(Result.FromString(record.value), "status") for record in records} == {"cancelled"}
    assert sorted(map(echoed, records), key=len) == [[("correlation-id", b"retry")], KEPT]


async def test_erasure_takes_the_headers_with_the_task(deployment):
    async with (await deployment.set_up()).worker(["intake", "memory"]) as worker, deployment.client() as client:
        await deployment.produce(deployment.topics.tasks, question(user="ana"), headers=[("mail", b"ana@example.org")])
        await until(lambda: worker.runtime.tasks.find("acme", "t1"))
        await client.execute(MemoryCommand(tenant="acme", actor="test", erase={"user": "ana"}))
        (record,) = await results(deployment, 1)
        (row,) = await worker.runtime.pool.fetch("SELECT * FROM tasks")

    assert (short_name(Result.FromString(record.value), "status"), echoed(record)) == ("erased", [])
    assert "ana@" not in repr([*row.values()])


async def test_a_dead_letter_is_sent_again_with_its_key_and_headers(deployment, monkeypatch):
    async with (await deployment.set_up()).worker(["intake"]) as worker:
        with monkeypatch.context() as fault:
            fault.delattr(Acceptor, "accept")
            await deployment.produce(deployment.topics.tasks, ticket(), headers=SENT, key=b"k" * 2000)
            (letter,) = await deployment.messages(deployment.topics.dead, DeadLetter, at_least=1)
        async with open_dead_letters(deployment.settings()) as letters:
            await asyncio.gather(*[letters.resend(each, worker.runtime.tasks) async for each in letters.all()])
        records = await results(deployment, 2)

    assert b"hunter2" not in letter.SerializeToString()
    assert [echoed(record) for record in records] == [KEPT, KEPT]
    assert {record.key for record in await deployment.records(deployment.topics.tasks)} == {b"k" * 2000}


def test_headers_past_the_limit_are_left_out_largest_first_and_counted():
    address = return_address([("blob", b"x" * 900), ("id", b"7"), ("note", b"y" * 500)], most_bytes=1000)
    assert raw(address.headers) == [("id", b"7"), ("note", b"y" * 500), ("veche-headers-omitted", b"1")]
