"""Decisions that leave facts for later tasks give the results of some one-at-a-time order."""

import asyncio
import random
from collections import Counter
from contextlib import AsyncExitStack

import pytest

from tests.pipeline.flow.by_hand import up_to
from tests.support.claims import OUTPUT, QUESTION, REMEMBER, claim, claims_team, verdict
from tests.support.office import open_office
from tests.support.samples import task
from tests.support.scripted_model import plausible
from veche_consumers.cli.sandboxing import replayer_of, sandbox_of
from veche_consumers.embedded import Runner
from veche_pipeline.flow import remembering
from veche_pipeline.memory.rules import standing
from veche_pipeline.roles.synthesis import OVERTAKEN
from veche_pipeline.sandbox.whatif import what_if
from veche_schemas.v1.result_pb2 import (
    STATUS_ABSTAINED,
    STATUS_ANSWERED,
    STATUS_CANCELLED,
    STATUS_ESCALATED,
    STATUS_INVALID,
    Result,
)
from veche_schemas.v1.task_command_pb2 import Cancel, TaskCommand

BUDGET = [{"subject": "sales", "predicate": "budget", "value": 100}]


@pytest.fixture
async def workers(dsn, tmp_path):
    """Three runtimes that share nothing but the database."""
    async with AsyncExitStack() as stack:
        opening = (open_office(dsn, tmp_path / name, claims_team(), with_model=False) for name in "abc")
        yield [await stack.enter_async_context(each) for each in opening]


@pytest.fixture
async def office(dsn, tmp_path):
    async with open_office(dsn, tmp_path, claims_team(), with_model=False) as office:
        yield office


async def remembered(office):
    rows = await office.runtime.pool.fetch("SELECT task_id FROM memories WHERE standing AND task_id IS NOT NULL")
    return Counter(task_id for (task_id,) in rows)


def on_route(route):
    return QUESTION | {"route": route} if route else {}


@pytest.mark.parametrize("routes", [[""], ["", "single", "team"]])
async def test_each_invoice_is_paid_once_and_every_task_replays(workers, routes):
    chance = random.Random(1)
    claims = [claim(f"c{n}", f"I-{n % 6}", user=f"u{n % 5}", **on_route(chance.choice(routes))) for n in range(48)]
    results = await asyncio.gather(*(chance.choice(workers).answer(each) for each in claims))
    paid = [n for n, result in enumerate(results) if verdict(result) == "pay"]
    assert sorted(n % 6 for n in paid) == [*range(6)]
    assert Counter(map(verdict, results)) == {"pay": 6, "refuse": 42}
    assert await remembered(workers[0]) == {f"c{n}": 1 for n in paid}
    replayer = replayer_of(workers[0].runtime)
    for each in claims:
        trace = await workers[0].trace(each.id)
        assert (await replayer.replay(trace)).differences == []
        assert await what_if(replayer, trace, claims_team(rules="# Reworded.")) is None


async def test_a_budget_is_used_up_and_never_passed(workers):
    await workers[0].remember("budget", "Sales may spend 100.", facts=BUDGET)
    chance = random.Random(2)
    costs = [chance.choice([2.5, 7, 13, 30]) for _ in range(40)]
    routes = ["", "", "single"]
    claims = [claim(f"c{n}", centre="sales", cost=cost, **on_route(routes[n % 3])) for n, cost in enumerate(costs)]
    results = await asyncio.gather(*(chance.choice(workers).answer(each) for each in claims))
    spent = sum(cost for cost, result in zip(costs, results, strict=True) if verdict(result) == "pay")
    cheapest_refused = min(cost for cost, result in zip(costs, results, strict=True) if verdict(result) == "refuse")
    assert 100 - cheapest_refused < spent <= 100
    assert all([(await workers[0].replay(each.id)).identical for each in claims])


async def test_contending_tasks_share_a_few_transactions(office):
    await asyncio.gather(*(office.answer(claim(f"c{n}", f"I-{n // 2}")) for n in range(100)))
    assert len(await remembered(office)) == 50
    assert await office.runtime.pool.fetchval("SELECT count(DISTINCT xmin::text) FROM tasks") <= 4


async def test_a_task_that_leaves_nothing_does_not_wait_for_the_lock(office):
    await office.answer(claim("first", "I-1"))
    async with office.runtime.pool.acquire() as connection, connection.transaction():
        await connection.execute("SELECT FROM memory_tenants FOR UPDATE")
        waiting = asyncio.create_task(office.answer(claim("new", "I-2")))
        assert verdict(await office.answer(claim("again", "I-1"))) == "refuse"
        assert verdict(await office.answer(claim("elsewhere", "I-1", tenant="globex"))) == "pay"
        assert not waiting.done()
    assert verdict(await waiting) == "pay"


@pytest.mark.parametrize("route", ["", "team"])
async def test_a_repeat_gives_the_stored_result_and_remembers_once(workers, route):
    sent = claim("c", centre="sales", cost=5, **on_route(route))
    results = await asyncio.gather(*(worker.answer(sent) for worker in workers * 2))
    results.append(await workers[0].answer(sent))
    assert {(verdict(result), result.SerializeToString()) for result in results} == {
        ("pay", results[0].SerializeToString())
    }
    assert await remembered(workers[0]) == {"c": 2}


async def test_a_slow_task_holds_up_nobody_and_is_decided_when_it_ends(office):
    (synthesis,) = await up_to(office.runtime, "synthesis", claim("slow", "I-1", **QUESTION))
    assert verdict(await office.answer(claim("quick", "I-1"))) == "pay"
    assert verdict(Result.FromString((await office.runtime.stepper.advance(synthesis)).result)) == "refuse"


async def test_a_cancelled_task_leaves_nothing(office, monkeypatch):
    (synthesis,) = await up_to(office.runtime, "synthesis", claim("c", "I-1", **QUESTION))
    commit = remembering.Remembering.commit

    async def cancel_first(*arguments):
        await office.runtime.commands.execute(TaskCommand(tenant="acme", task_id="c", cancel=Cancel()))
        return await commit(*arguments)

    monkeypatch.setattr(remembering.Remembering, "commit", cancel_first)
    await office.runtime.stepper.advance(synthesis)
    assert ((await office.trace("c")).result.status, await remembered(office)) == (STATUS_CANCELLED, {})


async def test_a_lost_transaction_leaves_no_trace_in_the_next(office, monkeypatch):
    finalize, outages = remembering.finalize_endings, [ConnectionError()]

    async def fail_once(*arguments):
        if outages:
            raise outages.pop()
        await finalize(*arguments)

    monkeypatch.setattr(remembering, "finalize_endings", fail_once)
    results = await asyncio.gather(*(office.answer(claim(name, "I-1")) for name in "ab"))
    assert ([*map(verdict, results)], await remembered(office)) == (["pay", "refuse"], {"a": 1})


async def test_a_new_worker_reads_what_was_left_before_it_takes_the_lock(workers, monkeypatch):
    await workers[0].answer(claim("first", "I-1"))
    follow, read_through = standing._follow, []

    async def watched(database, *arguments):
        read_through.append(database)
        await follow(database, *arguments)

    monkeypatch.setattr(standing, "_follow", watched)
    assert verdict(await workers[1].answer(claim("second", "I-2"))) == "pay"
    assert set(read_through) == {workers[1].runtime.pool}


async def test_two_approvals_of_one_case_pay_and_remember_once(dsn, tmp_path):
    team = claims_team(rules='unpriced: Claim(?c) ^ not cost(?c, ?any) -> escalate(?c, "needs a price")')
    async with open_office(dsn, tmp_path, team, with_model=False) as office:
        assert (await office.answer(claim("c", "I-1"))).status == STATUS_ESCALATED
        price = [{"subject": "c", "predicate": "cost", "value": 5}]
        sent = [*(task(id=name, follows="c", facts=price) for name in "ab"), claim("d", "I-2", cost=1)]
        results = await asyncio.gather(*map(office.answer, sent))
        assert Counter(result.status for result in results) == {STATUS_ANSWERED: 2, STATUS_INVALID: 1}
        assert (await remembered(office)).total() == 2
        assert verdict(await office.answer(claim("e", "I-1", cost=5))) == "refuse"


async def test_a_task_that_abstains_on_its_question_still_counts(office):
    asked = {"question": "Who painted the harbour?"}
    results = [await office.answer(claim(name, "I-1", **asked)) for name in "ab"]
    assert [(each.status, verdict(each)) for each in results] == [
        (STATUS_ABSTAINED, "pay"),
        (STATUS_ABSTAINED, "refuse"),
    ]


async def test_a_task_that_the_second_decision_escalates_leaves_nothing(dsn, tmp_path):
    team = claims_team(rules='doubt: Seen(?c) -> escalate(?c, "the invoice is known")')
    async with open_office(dsn, tmp_path, team, with_model=False) as office:
        results = await asyncio.gather(*(office.answer(claim(name, "I-1", **QUESTION)) for name in "abc"))
        assert sum(result.status == STATUS_ESCALATED for result in results) == 2
        assert (await remembered(office)).total() == 1
        assert all([(await office.replay(name)).identical for name in "abc"])


async def test_a_models_words_go_when_the_verdict_that_it_was_told_changes(dsn, tmp_path):
    promise = "The invoice is due in May, and we will pay it."

    def script(call):
        return plausible(call) | ({"answer": promise} if call.role == "synthesis" else {})

    async with open_office(dsn, tmp_path, claims_team(), script) as office:
        alone = await office.answer(claim("alone", "I-0", **on_route("team")))
        assert promise in alone.answer
        (synthesis,) = await up_to(office.runtime, "synthesis", claim("late", "I-1", **on_route("team")))
        await office.answer(claim("quick", "I-1"))
        await Runner(office.runtime).carry(await office.runtime.stepper.advance(synthesis))
        late = (await office.trace("late")).result
        assert (verdict(late), promise in late.answer, OVERTAKEN in late.caveats) == ("refuse", False, True)
        assert "due in May" in late.answer
        assert (await office.replay("late")).differences == []


async def test_the_sandbox_stores_nothing(office):
    before = await office.everything_stored()
    sandbox = sandbox_of(office.runtime)
    for route in ("", "team"):
        result = await sandbox.answer(claim("c", "I-1", **on_route(route)), claims_team(), at=office.clock())
        assert verdict(result) == "pay"
    assert await office.everything_stored() == before


async def test_a_task_that_ran_meets_only_earlier_decisions_in_the_sandbox(office):
    ran = [claim("a", "I-1"), claim("b", "I-2", **on_route("team")), claim("c", "I-1")]
    assert [verdict(await office.answer(each)) for each in ran] == ["pay", "pay", "refuse"]
    sandbox = sandbox_of(office.runtime)
    again = [await sandbox.answer(each, claims_team(), at=office.clock()) for each in (*ran, claim("d", "I-2"))]
    assert [*map(verdict, again)] == ["pay", "pay", "refuse", "refuse"]


async def test_a_later_decision_replaces_an_earlier_ones_single_value(dsn, tmp_path):
    team = claims_team(OUTPUT + REMEMBER + "  - centre(?task, ?k) -> latestClaim(?k, ?task)\n")
    async with open_office(dsn, tmp_path, team, with_model=False) as office:
        await asyncio.gather(*(office.answer(claim(name, name, centre="sales")) for name in "abc"))
        asked = await office.answer(claim("d", "a", ask=["latestClaim(sales, ?c)"]))
        assert (verdict(asked), [each.bindings["c"] for each in asked.conclusions[0].answers]) == ("refuse", ["c"])
