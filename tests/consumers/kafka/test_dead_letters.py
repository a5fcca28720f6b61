import asyncio

import pytest

from tests.support.deployment import fetch, until
from tests.support.samples import question, ticket
from veche_consumers.kafka.dead_letters import open_dead_letters
from veche_consumers.kafka.faults import Faults, TooManyDeadLetters
from veche_pipeline.flow.accepting import Acceptor
from veche_pipeline.roles.performing import ROLES
from veche_schemas.enums import short_name
from veche_schemas.v1.dead_letter_pb2 import DeadLetter
from veche_schemas.v1.error_pb2 import ERROR_CODE_INTERNAL
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.task_pb2 import Task


async def broken(step):
    raise ZeroDivisionError(step.brief.task.question)


async def resend_all(deployment, worker):
    async with open_dead_letters(deployment.settings()) as letters:
        return [await letters.resend(each, worker.runtime.tasks) for each in [each async for each in letters.all()]]


async def test_a_crashing_role_ends_its_task_which_can_be_sent_again_once_fixed(deployment, monkeypatch, capsys):
    async with (await deployment.set_up()).worker() as worker, deployment.client() as client:
        with monkeypatch.context() as fault:
            fault.setitem(ROLES, "critic", broken)
            failed = await client.submit(question())
        (letter,) = await deployment.messages(deployment.topics.dead, DeadLetter)
        await resend_all(deployment, worker)
        results = await deployment.messages(deployment.topics.results, Result, at_least=2)

    assert (short_name(failed, "status"), failed.error.code) == ("failed", ERROR_CODE_INTERNAL)
    assert (letter.role, letter.task_id, letter.cause.split(":")[0]) == ("critic", "t1", "ZeroDivisionError")
    assert "six" in next(result.answer for result in results if result.task_id == "t1.again")
    logs = "".join(capsys.readouterr())
    assert "a step crashed" in logs
    assert "When does the depot" not in logs


async def test_a_crashed_writeback_keeps_the_result_and_can_be_sent_again(deployment, monkeypatch):
    async with (await deployment.set_up()).worker() as worker, deployment.client() as client:
        with monkeypatch.context() as fault:
            fault.setitem(ROLES, "writeback", broken)
            assert "six" in (await client.submit(question())).answer
            await deployment.messages(deployment.topics.dead, DeadLetter, at_least=1)
        await resend_all(deployment, worker)
        await until(lambda: worker.runtime.pool.fetchval("SELECT count(*) FROM memories"))
    assert len(await deployment.records(deployment.topics.results)) == 1


async def test_a_letter_too_large_to_copy_is_sent_again_from_its_offset(deployment, monkeypatch):
    large = question(documents=[{"text": "x" * 998_000}])
    await (await deployment.set_up()).produce(deployment.topics.tasks, large)
    monkeypatch.delattr(Acceptor, "accept")
    async with deployment.worker(["intake"], kafka_message_bytes=1_000_000) as worker:
        (letter,) = await deployment.messages(deployment.topics.dead, DeadLetter, at_least=1)
        await resend_all(deployment, worker)
    assert letter.truncated
    assert await deployment.messages(deployment.topics.tasks, Task) == [large] * 2


async def test_malformed_messages_are_not_sent_again(deployment):
    await (await deployment.set_up()).produce(deployment.topics.tasks, b"\xff", None)
    async with deployment.worker(["intake"]):
        await deployment.messages(deployment.topics.dead, DeadLetter, at_least=2)
    assert (await deployment.command("dead", "resend", "--all")).returncode == 0
    assert await deployment.count(deployment.topics.tasks) == 2


async def test_garbage_on_veches_own_topic_halts_the_worker_and_leaves_the_rest_uncommitted(deployment):
    topics = (await deployment.set_up(dead_letter_limit=5)).topics
    async with deployment.worker(["intake", "critic"]) as worker:
        await deployment.produce(topics.role("critic"), *[b"\xff"] * 20)
        await until(lambda: worker.health.halted)
        await deployment.produce(topics.tasks, ticket())

        async def alerts():
            return "veche_halted 1.0" in (await fetch(worker.metrics_port, "/metrics"))[1]

        await until(alerts)
        probes = await asyncio.gather(*(fetch(worker.metrics_port, path) for path in ("/healthz", "/readyz")))

    assert [status for status, _ in probes] == [200, 503]
    assert len(await deployment.records(topics.dead)) == 5
    assert await deployment.committed("critic") == {(topics.role("critic"), 0): 5}
    assert not await deployment.records(topics.results)


async def test_a_careless_producer_halts_nobody_on_any_public_topic(deployment):
    topics = (await deployment.set_up(dead_letter_limit=2, tenant_topics="globex")).topics
    for family in topics, topics.of("globex"):
        await deployment.produce(family.tasks, *(ticket("", tenant=f"tenant-{n}") for n in range(5)))
        for topic in family.tasks, family.task_commands, family.memory_commands:
            await deployment.produce(topic, *[b"\xff", None, b""] * 3)
    async with deployment.worker(["intake", "memory"]) as worker, deployment.client() as client:
        await deployment.messages(topics.dead, DeadLetter, at_least=2 * (5 + 27))
        assert "high" in (await client.submit(ticket(), seconds=60)).answer
        assert not worker.health.halted


async def test_one_tenants_poisonous_tasks_halt_nobody(deployment, monkeypatch):
    monkeypatch.setitem(ROLES, "specialist", broken)
    await (await deployment.set_up(dead_letter_limit=2)).produce(deployment.topics.tasks, *map(question, "abcdefgh"))
    async with deployment.worker(), deployment.client() as client:
        await deployment.messages(deployment.topics.dead, DeadLetter, at_least=8)
        assert "high" in (await client.submit(ticket(tenant="globex"), seconds=60)).answer


def test_crashes_count_for_a_minute():
    now = 0
    faults = Faults(2, lambda: now)
    for tenant in "aaaaaaabc":
        faults.count(tenant)
    now = 60
    for tenant in "ddbc":
        faults.count(tenant)
    with pytest.raises(TooManyDeadLetters):
        faults.count("e")


async def test_every_task_that_a_flood_of_crashes_failed_has_its_letter(deployment, monkeypatch):
    monkeypatch.setitem(ROLES, "specialist", broken)
    tasks = [question(name, tenant=name) for name in "abcdefgh"]
    await (await deployment.set_up(dead_letter_limit=2)).produce(deployment.topics.tasks, *tasks)
    async with deployment.worker() as worker:
        await until(
            lambda: worker.health.halted and not any(consumer.in_flight for consumer in worker.health.consumers)
        )
        failed = await worker.runtime.pool.fetch("SELECT id FROM tasks WHERE ended_at IS NOT NULL")
    assert {each.task_id for each in await deployment.messages(deployment.topics.dead, DeadLetter)} == {
        row["id"] for row in failed
    }


async def test_a_record_that_is_no_dead_letter_is_listed_as_such(deployment):
    await (await deployment.set_up()).produce(deployment.topics.dead, b"\xff\xff")
    async with open_dead_letters(deployment.settings()) as letters:
        (found,) = [each async for each in letters.all()]
    assert (found.id, found.letter.malformed, "not a DeadLetter" in found.letter.cause) == ("0:0", True, True)
