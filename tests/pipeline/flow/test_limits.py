"""What a tenant has used, and holding it to its limits."""

from datetime import timedelta

import pytest

from tests.pipeline.flow.by_hand import admit, execute, result_of, started, status, swept, waits
from tests.support.office import open_office
from tests.support.samples import question, task, ticket
from veche_pipeline.ledger.usage import usage_report
from veche_pipeline.teams.team import load_team
from veche_schemas.errors import Invalid
from veche_schemas.v1.tenant_pb2 import PERIOD_DAY, TenantLimits


@pytest.fixture
async def office(dsn, tmp_path):
    async with open_office(dsn, tmp_path, load_team("support")) as office:
        yield office


async def usage(runtime, **filters):
    return (await usage_report(runtime.pool, since=None, until=runtime.clock().date(), **filters)).lines


async def test_a_tenant_starts_no_more_tasks_than_its_rate_and_loses_none(runtime, clock):
    await runtime.limits.set(TenantLimits(tenant="acme", tasks_per_second=2))
    sent = [await admit(runtime, ticket(f"t{n}")) for n in range(5)]
    assert [*map(waits, sent)] == [False, False, True, True, True]
    assert status(await admit(runtime, ticket(tenant="globex"))) == "answered"
    assert await runtime.waiting.reason("acme", "t2", clock()) == "rate"
    for expected in [], ["t2", "t3"], ["t4"]:
        assert sorted(await started(runtime)) == expected
        clock.advance(seconds=1)


async def test_past_its_budget_a_tenant_still_gets_rules_tasks_and_the_rest_go_on_next_day(office):
    runtime = office.runtime
    await runtime.limits.set(TenantLimits(tenant="acme", tokens=1, per=PERIOD_DAY))
    await office.answer(question("first"))
    office.clock.advance(seconds=1)
    assert waits(await admit(runtime, question()))
    assert status(await admit(runtime, ticket("rules"))) == "answered"
    assert await started(runtime) == {}
    (shown,) = await runtime.limits.find(office.clock())
    assert (shown.waiting_tasks, shown.spent_tokens > 1) == (1, True)

    office.clock.advance(days=1, seconds=-1)
    assert (await started(runtime))["t1"].envelopes


async def test_a_task_that_the_budget_keeps_waiting_too_long_names_it(office):
    await office.runtime.limits.set(TenantLimits(tenant="acme", cost=0))
    await admit(office.runtime, question())
    office.clock.advance(days=1)
    (ended,) = await swept(office.runtime)
    assert status(ended) == "escalated"
    assert "limit on model spending" in result_of(ended).answer
    assert not office.model.calls


async def test_a_follower_that_comes_before_its_case_is_held_to_the_budget_for_the_cases_question(office):
    runtime, ruling = office.runtime, [{"text": "The depot opens at nine.", "source": "operator"}]
    await runtime.limits.set(TenantLimits(tenant="acme", tokens=0))
    assert waits(await admit(runtime, task(id="ruling", follows="t1", documents=ruling)))
    await admit(runtime, question(deadline=(office.clock() + timedelta(seconds=10)).isoformat()))
    office.clock.advance(seconds=11)
    assert [*map(status, await swept(runtime))] == ["escalated"]

    assert [await started(runtime) for _ in range(2)] == [{}, {}]
    assert await runtime.waiting.reason("acme", "ruling", office.clock()) == "budget"
    await runtime.limits.set(TenantLimits(tenant="acme"))
    assert (await started(runtime))["ruling"].envelopes


async def test_lifting_a_limit_starts_what_waited(office):
    await office.runtime.limits.set(TenantLimits(tenant="acme", tokens=0))
    await admit(office.runtime, question())
    await office.runtime.limits.set(TenantLimits(tenant="acme"))
    assert [*await started(office.runtime)] == ["t1"]


@pytest.mark.parametrize("limit", [{"tasks_per_second": 0}, {"cost": -1}, {"cost": float("nan")}, {"tokens": 2**63}])
async def test_a_senseless_limit_is_refused_by_name(runtime, limit):
    with pytest.raises(Invalid) as refusal:
        await runtime.limits.set(TenantLimits(tenant="acme", **limit))
    assert refusal.value.error.field in limit


async def test_usage_counts_each_task_and_reply_once_and_outlasts_erasure(office):
    runtime = office.runtime
    for _repeat in range(2):
        result = await office.answer(question(user="ana"))
        await office.answer(ticket("rules"))
        await office.answer(ticket(tenant="globex"))
    acme, globex = lines = await usage(runtime, tenant=None)
    assert (acme.team, acme.tasks, acme.model_calls) == ("default", 2, len(office.model.calls))
    assert acme.input_tokens >= result.usage.input_tokens > 0
    assert (globex.tenant, globex.tasks, globex.model_calls) == ("globex", 1, 0)

    await execute(runtime, erase={"user": "ana"})
    await swept(runtime)
    assert await runtime.pool.fetchval("SELECT count(*) FROM usage_entries") == 0
    assert await usage(runtime, tenant=None) == lines
    assert await usage(runtime, tenant="globex") == [globex]
    assert not await usage(runtime, tenant="acme", teams=["other"])
