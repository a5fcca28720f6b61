"""Slow work leaves the event loop to the rules tasks, and otherwise behaves as ever."""

import asyncio
from collections import Counter

import pytest

from tests.pipeline.flow.by_hand import admit, up_to
from tests.support.samples import question, ticket
from veche_pipeline.core.giving_way import GivingWay, holding
from veche_pipeline.flow import stepping


async def most_in_a_round(start):
    """`start` gets a function to call for each piece of its work."""
    pieces, rounds = Counter(), 0
    running = asyncio.ensure_future(start(lambda: pieces.update([rounds])))
    while not running.done():
        rounds += 1
        await asyncio.sleep(0)
    await running
    return max(pieces.values())


@pytest.fixture
def in_company():
    (giving_way := GivingWay()).note_quick_task()
    return giving_way


async def test_slow_work_goes_on_a_piece_at_a_time_until_quick_tasks_stay_away():
    now = 0
    giving_way = GivingWay(lambda: now)

    async def slow(note):
        for _ in range(3):
            note()
            await asyncio.sleep(0)

    def flood(note):
        return asyncio.gather(*(giving_way.run("acme", slow(note)) for _ in range(50)))

    giving_way.note_quick_task()
    assert await most_in_a_round(flood) == 1
    now = 11
    assert await most_in_a_round(flood) == 50


async def test_tenants_take_turns(in_company):
    order = []

    async def slow(tenant):
        order.append(tenant)

    await asyncio.gather(*(in_company.run(tenant, slow(tenant)) for tenant in "aaaaab"))
    assert "".join(order) == "aabaaa"


async def test_work_that_holds_what_quick_tasks_need_does_not_wait_for_its_turn(in_company):
    lock, others = asyncio.Lock(), []

    async def holder():
        async with holding(lock):
            before = len(others)
            for _ in range(3):
                await asyncio.sleep(0)
            return len(others) - before

    async def other():
        others.append(True)

    work = [holder(), *(other() for _ in range(50))]
    passed_by, *_ = await asyncio.gather(*(in_company.run("acme", each) for each in work))
    assert passed_by <= 3


async def test_work_gives_way_only_before_and_after_it_has_a_connection(runtime, in_company):
    has_connection, turns = False, []

    async def slow():
        nonlocal has_connection
        async with runtime.pool.acquire() as connection:
            has_connection = True
            await connection.execute("SELECT 1")
            has_connection = False
        await asyncio.sleep(0)

    async def wait_for_turn():
        turns.append(has_connection)

    in_company._wait_for_turn = wait_for_turn
    await in_company.run("acme", slow())
    assert turns == [False, False]


async def test_work_that_is_cancelled_as_it_waits_for_its_turn_cleans_up(in_company):
    async def slow():
        try:
            await asyncio.sleep(0)
        except asyncio.CancelledError:
            await asyncio.sleep(0)
            return "cancelled"
        return "done"

    running = [asyncio.create_task(in_company.run("acme", slow())) for _ in range(9)]
    await running[0]
    running[5].cancel()
    assert await asyncio.gather(*running) == ["done"] * 5 + ["cancelled"] + ["done"] * 3


async def test_an_error_reaches_the_work_and_then_its_caller(in_company):
    async def slow():
        async with asyncio.timeout(0):
            await asyncio.Event().wait()

    with pytest.raises(TimeoutError):
        await in_company.run("acme", slow())


async def test_steps_give_way_once_a_rules_task_has_come(runtime, monkeypatch):
    envelopes = [(await up_to(runtime, "specialist", question(f"t{n}")))[0] for n in range(4)]
    perform, together = stepping.perform, asyncio.Barrier(len(envelopes))

    def advance_all(note):
        async def noted(*arguments, **options):
            await together.wait()
            await asyncio.sleep(0)
            note()
            return await perform(*arguments, **options)

        monkeypatch.setattr(stepping, "perform", noted)
        return asyncio.gather(*map(runtime.stepper.advance, envelopes))

    await admit(runtime, ticket("quick", tenant="globex"))
    assert await most_in_a_round(advance_all) == 1
