"""On the shared topics, one tenant's load holds up no other, and tasks keep the order that they ask for."""

import asyncio

from tests.pipeline.flow.test_following import approval, claim, decided
from tests.pipeline.flow.test_ordering import OUTAGE, is_outage
from tests.support.deployment import until
from tests.support.samples import question, task, ticket
from veche_schemas.enums import short_name
from veche_schemas.json_form import from_dict
from veche_schemas.v1.memory_command_pb2 import MemoryCommand
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.tenant_pb2 import TenantLimits


def slow(id, **fields):
    return question(id, question="When does the slow depot open?", route="single", **fields)


async def results(deployment, count):
    async def enough():
        found = {each.task_id: each for each in await deployment.messages(deployment.topics.results, Result)}
        return len(found) >= count and found

    return await until(enough)


async def test_a_flood_at_a_stuck_model_holds_up_no_other_tenant_and_no_rules_task(deployment, model):
    await deployment.set_up(open_tasks=4, in_flight=8, partitions=1)
    async with deployment.worker() as worker, deployment.client() as client:
        await deployment.produce(deployment.topics.tasks, *(slow(f"t{n}") for n in range(60)))
        assert "high" in (await client.submit(ticket("own"))).answer
        assert "high" in (await client.submit(ticket("other", tenant="globex"))).answer
        assert "six" in (await client.submit(question("asked", tenant="globex"))).answer
        assert await worker.runtime.tasks.count_open() <= 8

        model.go.set()
        ended = await results(deployment, 63)
        assert {short_name(each, "status") for each in ended.values()} == {"answered"}


async def test_tasks_beyond_a_limit_outlast_their_worker_and_keep_their_headers(deployment):
    await deployment.set_up()
    async with deployment.worker(["intake"]) as worker:
        limits = worker.runtime.limits
        await limits.set(TenantLimits(tenant="acme", tasks_per_second=0.0001))
    async with deployment.worker(["intake"]) as worker:
        tickets = (ticket(f"t{n}") for n in range(20))
        await deployment.produce(deployment.topics.tasks, *tickets, headers=[("correlation-id", b"42")])

        async def all_wait():
            return (await worker.runtime.limits.find(worker.runtime.clock()))[0].waiting_tasks == 19

        await until(all_wait)
    assert await deployment.count(deployment.topics.results) == 1
    async with deployment.worker(["intake"]) as one, deployment.worker(["intake"]):
        await one.runtime.limits.set(TenantLimits(tenant="acme"))
        await results(deployment, 20)
    records = await deployment.records(deployment.topics.results)
    assert [dict(record.headers)["correlation-id"] for record in records] == [b"42"] * 20


async def test_a_task_sent_at_once_sees_the_retraction_that_it_names(deployment):
    async with (await deployment.set_up()).worker(["intake"]), deployment.client() as client:
        commands = {"add": {"memories": [OUTAGE]}}, {"retract": {"id": "m"}}
        sent = [
            from_dict({"id": f"c{n}", "tenant": "acme", "actor": "ana"} | each, MemoryCommand)
            for n, each in enumerate(commands)
        ]
        await deployment.produce(deployment.topics.memory_commands, sent[0])
        before = asyncio.create_task(client.submit(is_outage("before", after=["c0"])))
        async with deployment.worker(["memory"]):
            assert short_name((await before).conclusions[0], "truth") == "true"
            await deployment.produce(deployment.topics.memory_commands, sent[1])
            assert short_name((await client.submit(is_outage("later", after=["c1"]))).conclusions[0], "truth") != "true"


async def test_tasks_of_one_session_sent_back_to_back_run_in_order(deployment):
    await deployment.set_up(partitions=4)
    async with deployment.worker() as worker, deployment.worker(["intake"]), deployment.client() as client:
        for n in range(6):
            await client.send(question(f"t{n}", session="s"))
        await results(deployment, 6)
        turns = (await worker.runtime.tasks.find("acme", "t5")).brief.turns
        assert [turn.task_id for turn in turns] == [f"t{n}" for n in range(5)]


async def test_an_approval_that_overtakes_its_case_waits_for_it(deployment):
    await deployment.set_up(team="expenses")
    async with deployment.worker() as worker, deployment.client() as client:
        approved = asyncio.create_task(client.submit(task(id="ok", follows="c", facts=approval())))
        await until(lambda: worker.runtime.tasks.find("acme", "ok"))
        await client.send(task(id="c", facts=claim("c", 400, 300)))
        assert decided(await approved) == ("answered", "pay", 700)
