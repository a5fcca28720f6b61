import asyncio
import random
from collections import Counter

import pytest

from tests.support.office import edited, open_office, team_of
from tests.support.samples import question, task, ticket, two_hop
from tests.support.scripted_model import calls_tool, refusal
from veche_consumers.cli.sandboxing import replayer_of
from veche_pipeline.teams.team import BUNDLED, load_team
from veche_schemas.enums import short_name
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.task_command_pb2 import Cancel, TaskCommand

SUPPORT = load_team(BUNDLED / "support")


def vip(customer):
    return [{"subject": customer, "predicate": "a", "object": "VipCustomer"}]


def script(call):
    if "embargo" in call.data["question"] and call.role == "specialist":
        return refusal(400, "not this one")
    if "pier" in call.data["question"] and "search_memory" in str(call.body.get("tools")) and not call.turn:
        return calls_tool("search_memory", query="ferry pier")
    return None


def mixed(number):
    chance, name = random.Random(number), f"t{number}"
    facts = [
        {"subject": name, "predicate": "a", "object": chance.choice(["Outage", "RefundRequest"])},
        {"subject": name, "predicate": "raisedBy", "object": f"c{chance.randrange(8)}"},
        {"subject": name, "predicate": "amount", "value": chance.randrange(900)},
        {"subject": name, "predicate": "daysSinceDelivery", "value": chance.randrange(60)},
    ]
    ruled = {"id": name, "facts": facts, "ask": [f"priority({name}, ?p)", f"refundDecision({name}, ?d)"]}
    pier = f"At which pier does the ferry Marigold {number % 5} stop?"
    choices = [
        lambda: task(**ruled),
        lambda: task(**ruled | {"facts": [*facts, {"subject": name, "predicate": "a", "object": "Customer"}]}),
        lambda: task(**ruled, question=pier, type="pier", route=chance.choice(["single", "team"])),
        lambda: task(id=name, question=pier, user="ana", session=f"s{number % 3}"),
        lambda: question(name, question="Is there an embargo?"),
        lambda: two_hop(number, type="ferry")[0],
    ]
    return chance.choices(choices, [12, 1, 3, 2, 1, 1])[0]()


async def change_memory(office, turn):
    await office.remember(f"vip{turn}", f"Customer c{turn % 8} is a VIP, entry {turn}.", facts=vip(f"c{turn % 8}"))
    text = f"The ferry Marigold {turn % 5} stops at pier {turn + 10}."
    await office.remember(f"pier{turn}", text, key=f"pier-{turn % 5}")
    if turn % 3 == 2:
        await office.command(retract={"id": f"vip{turn - 2}"})


async def test_500_mixed_tasks_replay_identically_after_memory_and_rules_have_changed(dsn, tmp_path):
    results = []
    for half, with_model in enumerate([False, True]):
        async with open_office(dsn, tmp_path, SUPPORT, script, with_model=with_model) as office:
            for turn in range(10 * half, 10 * half + 10):
                await change_memory(office, turn)
                results += await asyncio.gather(*(office.answer(mixed(25 * turn + n)) for n in range(25)))
                team = edited(SUPPORT, "team.yaml", "fallback: true", f"fallback: {turn % 2 == 0}")
                await office.runtime.teams.activate(edited(team, "support.swrl", "500", str(40 * turn)))
    kinds = Counter((short_name(result, "route"), short_name(result, "status")) for result in results)
    assert {("rules", "answered"), ("single", "answered"), ("team", "answered"), ("single", "failed")} <= {*kinds}

    async with open_office(dsn, tmp_path, team_of(), with_model=False) as office:
        await office.command(revert={"revision": 0})
        office.clock.advance(days=20)
        before, replayer = await office.everything_stored(), replayer_of(office.runtime)
        replays = [await replayer.replay(await office.trace(result.task_id)) for result in results]
        assert [(each.obstacle, each.differences) for each in replays if not each.identical] == []
        assert [each.replayed for each in replays] == results
        assert await office.everything_stored() == before


async def test_a_result_that_the_roles_would_not_give_is_shown_as_different(dsn, tmp_path):
    async with open_office(dsn, tmp_path, SUPPORT) as office:
        forged = Result.FromString((await office.answer(ticket())).SerializeToString())
        forged.conclusions[0].answers[0].bindings["p"] = "low"
        await office.runtime.pool.execute("UPDATE tasks SET result = $1", forged.SerializeToString())
        replay = await office.replay("t1")
    assert not replay.identical
    assert [(field, recorded) for field, recorded, _ in replay.differences] == [
        ("conclusions[0].answers[0].bindings.p", "low")
    ]


async def test_a_fact_with_two_derivations_replays_with_the_recorded_one(dsn, tmp_path):
    async with open_office(dsn, tmp_path, SUPPORT) as office:
        await office.remember("first", "C7 has a gold contract.", facts=vip("c7"))
        await office.remember("second", "C7 sits on the board.", facts=vip("c7"))
        result = await office.answer(ticket())
        # The log now lists them in the other order.
        await office.command(approve={"id": "first"})
        assert "first" in {step.memory_id for step in result.conclusions[0].answers[0].proof}
        assert (await office.replay("t1")).identical


@pytest.mark.parametrize(("field", "value"), [("rule", "no-such-rule"), ("memory_id", "other")])
async def test_a_recorded_proof_that_memory_and_rules_do_not_give_is_shown_as_different(dsn, tmp_path, field, value):
    async with open_office(dsn, tmp_path, SUPPORT) as office:
        await office.remember("vip", "C7 is a VIP.", facts=vip("c7"))
        await office.remember("other", "C8 is a VIP.", facts=vip("c8"))
        forged = await office.answer(ticket())
        setattr(next(step for step in forged.conclusions[0].answers[0].proof if getattr(step, field)), field, value)
        await office.runtime.pool.execute("UPDATE tasks SET result = $1", forged.SerializeToString())
        replay = await office.replay("t1")
    assert [difference.recorded for difference in replay.differences] == [value]


async def test_a_memory_that_has_expired_since_still_counts(dsn, tmp_path):
    async with open_office(dsn, tmp_path, SUPPORT) as office:
        expiry = office.clock().replace(year=office.clock().year + 4).isoformat()
        await office.remember("vip", "C7 is a VIP.", facts=vip("c7"), expires_at=expiry)
        first = await office.answer(ticket("t1"))
        office.clock.advance(days=2000)
        assert first.answer != (await office.answer(ticket("t2"))).answer
        assert [(await office.replay(name)).identical for name in ("t1", "t2")] == [True, True]


async def test_an_agent_that_ran_out_of_time_does_so_again_at_once(dsn, tmp_path):
    async def slow(call):
        await asyncio.sleep(60 if call.role == "specialist" else 0)

    async with open_office(dsn, tmp_path, team_of("agents: {specialist: {budget: {seconds: 0.05}}}"), slow) as office:
        assert "ran out" in (await office.answer(question())).answer
        asked = len(office.model.calls)
        assert (await office.replay("t1")).identical
        assert len(office.model.calls) == asked


@pytest.mark.parametrize("erase", [{"memory_id": "hours"}, {"user": "ana"}])
async def test_replay_says_when_erasure_has_made_it_impossible(dsn, tmp_path, erase):
    async with open_office(dsn, tmp_path, SUPPORT) as office:
        await office.remember("hours", "The depot opens at six.")
        await office.answer(question(user="ana", documents=[]))
        await office.command(erase=erase)
        replay = await office.replay("t1")
    assert (replay.identical, replay.replayed) == (False, None)
    assert "erasure" in replay.obstacle


async def test_a_cancelled_task_has_nothing_to_replay(dsn, tmp_path):
    async with open_office(dsn, tmp_path, SUPPORT) as office:
        await office.runtime.commands.execute(TaskCommand(tenant="acme", task_id="t1", cancel=Cancel()))
        assert "cancelled" in (await office.replay("t1")).obstacle
