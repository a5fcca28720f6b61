"""Faults of delivery, each on real Kafka."""

import asyncio
import signal
import time

from tests.support.deployment import Deployment, fetch, until
from tests.support.kafka import new_broker
from tests.support.samples import question, ticket
from tests.support.scripted_model import claim
from veche_pipeline.ledger.erasure import hold_tasks
from veche_pipeline.ledger.tasks import Tasks
from veche_schemas.enums import short_name
from veche_schemas.v1.dead_letter_pb2 import DeadLetter
from veche_schemas.v1.envelope_pb2 import Envelope
from veche_schemas.v1.result_pb2 import Result


def slow(id="t1"):
    return question(id, question="When does the slow depot open?", route="single")


async def test_a_step_that_outlasts_three_polls_and_its_lease_runs_once_in_a_stable_group(deployment, model):
    await deployment.set_up(poll_seconds=2, lease_seconds=2, in_flight=1)
    async with deployment.worker() as first, deployment.worker(["specialist"]) as second, deployment.client() as client:
        consumers = [
            consumer
            for worker in (first, second)
            for consumer in worker.health.consumers
            if consumer.role == "specialist"
        ]
        await until(lambda: all(len(consumer.client.assignment()) == 1 for consumer in consumers))
        generations = [consumer.client._coordinator.generation for consumer in consumers]
        answer = asyncio.create_task(client.submit(slow()))
        await until(lambda: model.calls_of("specialist"))
        await asyncio.sleep(6.5)  # Kafka's clock cannot be moved.
        model.go.set()

        assert "six" in (await answer).answer
        assert [consumer.client._coordinator.generation for consumer in consumers] == generations
    assert len(model.calls_of("specialist")) == 1
    assert len(await deployment.records(deployment.topics.results)) == 1


async def test_a_step_that_outlasts_the_grace_period_is_redelivered(deployment, model):
    await deployment.set_up(drain_seconds=0.1, lease_seconds=600)
    async with deployment.worker():
        await deployment.produce(deployment.topics.tasks, slow())
        await until(lambda: model.calls_of("specialist"))
    assert not await deployment.committed("specialist")

    model.go.set()
    async with deployment.worker():
        (result,) = await deployment.messages(deployment.topics.results, Result, at_least=1)
    assert "six" in result.answer


async def test_a_stopping_worker_finishes_and_commits_the_step_in_hand(deployment, model):
    async with (await deployment.set_up()).worker() as worker:
        await deployment.produce(deployment.topics.tasks, slow())
        await until(lambda: model.calls_of("specialist"))
        worker.stop()
        await until(lambda: worker.health.stopping)
        model.go.set()
    assert sum((await deployment.committed("specialist")).values()) == 1
    assert len(await deployment.records(deployment.topics.role("critic"))) == 1


async def test_nothing_past_an_unsettled_offset_is_committed(deployment, model):
    await deployment.set_up(partitions=1)
    at = deployment.topics.role("specialist"), 0

    async def committed(offset):
        return (await deployment.committed("specialist")).get(at) == offset

    async with deployment.worker() as worker, deployment.client() as client:
        await asyncio.gather(*(client.submit(question(f"t{n}", route="single")) for n in range(7)))
        seventh = asyncio.create_task(client.submit(slow("t7")))
        await until(lambda: len(model.calls_of("specialist")) == 8)
        await client.submit(question("t8", route="single"))
        await asyncio.gather(*(consumer.commit() for consumer in worker.health.consumers))
        assert await committed(7)

        model.go.set()
        await seventh
        await until(lambda: committed(9))


async def test_unreadable_messages_are_dead_lettered_and_the_good_task_is_answered(deployment):
    topics = (await deployment.set_up()).topics
    await deployment.produce(topics.tasks, b"\xff\xfe not a task", None, ticket(id=""), b"\xff" * 999_000)
    headers = [("traceparent", b"\xff\x00"), ("reply_to", topics.critiques.encode()), ("empty", None)]
    await deployment.produce(topics.tasks, ticket("good"), headers=headers)
    await deployment.produce(topics.role("critic"), Envelope(tenant="acme", task_id="t", receiver="nobody"))
    async with deployment.worker():
        (result,) = await deployment.messages(topics.results, Result, at_least=1)
        letters = await deployment.messages(topics.dead, DeadLetter, at_least=5)

    assert (result.task_id, short_name(result, "status")) == ("good", "answered")
    garbage, null, nameless, large = sorted((each for each in letters if each.role == "intake"), key=lambda x: x.offset)
    assert (garbage.value, garbage.cause) == (b"\xff\xfe not a task", "the value is not a Protobuf veche.v1.Task")
    assert "no value" in null.cause
    assert nameless.cause.startswith("id: ")
    assert large.truncated
    assert not await deployment.records(topics.critiques)
    assert await deployment.committed("intake") == {(topics.tasks, 0): 5}


async def test_health_fails_while_the_broker_is_away_and_consumption_resumes(tmp_path, dsn):
    with new_broker(tmp_path / "kafka") as broker:
        deployment = await Deployment(broker.address, dsn, tmp_path).set_up(team="support", stall_seconds=4)
        async with deployment.worker() as worker, deployment.client() as client:

            async def health_is(status):
                return (await fetch(worker.metrics_port, "/healthz"))[0] == status

            await client.submit(ticket("before"))
            await asyncio.to_thread(broker.stop)
            await until(lambda: health_is(503))
            during = asyncio.create_task(client.submit(question("during")))
            await asyncio.to_thread(broker.start)

            assert "six" in (await during).answer
            await until(lambda: health_is(200))


async def test_an_output_above_the_brokers_limit_travels_by_reference(deployment, model):
    await deployment.set_up(kafka_message_bytes=20_000)
    invented = [claim(f"Invention {n}. {'Nonsense. ' * 500}", "hours") for n in range(6)]
    model.script = lambda call: (
        {"claims": [claim("The depot opens at six.", "hours"), *invented]} if call.role == "specialist" else None
    )
    async with deployment.worker(), deployment.client() as client:
        result = await client.submit(question(route="single"))

    assert result.answer == "The depot opens at six.\nThis answer only quotes its sources."
    # The inventions are sent back once, and come again.
    reports = await deployment.messages(deployment.topics.role("critic"), Envelope)
    assert [report.WhichOneof("payload") for report in reports] == [None, None]


async def test_a_killed_workers_lease_expires_and_its_recorded_calls_are_not_repeated(deployment, model):
    await deployment.set_up(lease_seconds=2, session_seconds=3)
    doomed = await deployment.spawn().ready()
    await deployment.produce(deployment.topics.tasks, question(question="When does the slow depot open?", route="team"))
    await until(lambda: len(model.calls_of("specialist")) == 3)
    await doomed.end(signal.SIGKILL)

    model.go.set()
    async with deployment.worker():
        results = await deployment.messages(deployment.topics.results, Result, at_least=1)
    assert "six" in results[0].answer
    assert len(model.calls_of("planner")) == 1


async def test_health_fails_when_work_waits_and_nothing_is_settled(deployment):
    async with (await deployment.set_up(stall_seconds=2)).worker(["intake"]) as worker:
        async with worker.runtime.pool.acquire() as blocker, blocker.transaction():
            await blocker.execute("SELECT pg_advisory_xact_lock(erasure_lock('acme'))")
            await deployment.produce(deployment.topics.tasks, ticket())
            await until(lambda: "intake" in worker.health.stalled)
            assert (await fetch(worker.metrics_port, "/healthz"))[0] == 503
        await until(lambda: not worker.health.stalled)


async def test_waiting_for_an_erasure_is_no_stall(deployment):
    async with (await deployment.set_up(stall_seconds=2)).worker(["intake"]) as worker:
        async with worker.runtime.pool.acquire() as erasure, erasure.transaction():
            await hold_tasks(erasure, "acme")
            await deployment.produce(deployment.topics.tasks, ticket())
            (intake,) = (consumer for consumer in worker.health.consumers if consumer.role == "intake")
            await until(lambda: intake.in_hand)
            began = time.monotonic()
            await until(lambda: intake.progressed_at > began + 3)
            assert (await fetch(worker.metrics_port, "/healthz"))[0] == 200
        await deployment.messages(deployment.topics.results, Result, at_least=1)


async def test_a_worker_takes_several_bootstrap_servers(deployment):
    both = f"{deployment.kafka}, {deployment.kafka}"
    async with (await deployment.set_up()).worker(["intake"], kafka=both), deployment.client() as client:
        assert "high" in (await client.submit(ticket())).answer


async def test_a_cancelled_task_gets_its_result_while_a_backlog_is_being_pruned(deployment, monkeypatch):
    pruning = asyncio.Event()

    async def endless(self, **_):
        pruning.set()
        await asyncio.Event().wait()

    monkeypatch.setattr(Tasks, "prune", endless)
    await deployment.set_up()
    async with deployment.worker(["intake"]) as worker, deployment.client() as client:
        await until(pruning.is_set)
        await deployment.produce(deployment.topics.tasks, question())
        await until(lambda: worker.runtime.tasks.find("acme", "t1"))
        await client.cancel("acme", "t1")
        (result,) = await deployment.messages(deployment.topics.results, Result, at_least=1)
    assert short_name(result, "status") == "cancelled"
