from itertools import count

import pytest

from tests.support.office import open_office, team_of
from tests.support.samples import task
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED

_NUMBERS = count(100)


def order(**fields):
    number = next(_NUMBERS)
    asked = {
        "question": f"Which crate holds order {number}?",
        "documents": [{"text": f"Crate 7 holds order {number}."}],
    }
    return task(**{"id": f"t{number}", "type": "packing", "route": "team"} | asked | fields)


def wordy(call):
    if call.role == "planner":
        return {"parts": [{"question": f"{call.data['question']} Ask at zanzibar.", "agent": ""}]}
    return None


async def planned(office, *tasks):
    """For each task, whether the planner's model was asked."""
    asked = []
    for each in tasks:
        before = office.model.by_role["planner"]
        assert (await office.answer(each)).status == STATUS_ANSWERED
        asked.append(office.model.by_role["planner"] > before)
    return asked


@pytest.fixture
async def office(dsn, tmp_path):
    async with open_office(dsn, tmp_path, team_of()) as office:
        assert await planned(office, order(), order(), order()) == [True] * 3
        yield office


async def test_a_plan_that_passed_three_times_skips_the_planning_call_and_replays(office):
    reusing = order(user="ben")
    assert await planned(office, reusing) == [False]
    assert office.model.calls_of("specialist")[-1].data["assignment"] == reusing.question
    assert (await office.replay(reusing.id)).identical


async def test_a_procedure_serves_no_other_tenant_type_or_form(office):
    others = (
        order(tenant="rival"),
        order(type="billing"),
        order(type=""),
        order(question="Which crate holds the order?"),
    )
    assert await planned(office, *others) == [True] * 4


async def test_failures_demote_it_until_it_has_passed_again(office):
    reusing = [order(), order()]
    assert await planned(office, *reusing) == [False, False]
    for each in reusing:
        await office.judge(each.id, False)
    assert await planned(office, *(order() for _ in range(4))) == [True, True, True, False]


async def test_a_new_version_of_the_team_has_the_planner_confirm_it(office):
    await office.runtime.teams.activate(team_of("max_parts: 3"))
    assert await planned(office, order(), order()) == [True, False]


async def test_a_team_that_does_not_learn_stores_no_lesson(dsn, tmp_path):
    async with open_office(dsn, tmp_path, team_of("learning: false")) as office:
        assert await planned(office, *(order() for _ in range(4))) == [True] * 4
        assert (await office.everything_stored())["lessons"] == []


async def test_words_from_one_users_tasks_reach_no_other_user_and_go_with_their_erasure(dsn, tmp_path):
    async with open_office(dsn, tmp_path, team_of(), wordy) as office:
        assert await planned(office, *(order(user="ana") for _ in range(4))) == [True, True, True, False]
        office.model.script = None
        ben = order(user="ben")
        assert await planned(office, ben) == [True]
        assert b"zanzibar" not in (await office.trace(ben.id)).SerializeToString()
        assert b"zanzibar".hex() in str((await office.everything_stored())["lessons"])
        await office.command(erase={"user": "ana"})
        assert b"zanzibar".hex() not in str(await office.everything_stored())


async def test_fewer_passes_do_not_let_words_cross_between_fewer_users(dsn, tmp_path):
    async with open_office(dsn, tmp_path, team_of("memory: {procedure_passes: 2}"), wordy) as office:
        users = "ana", "ben", "ben", "cleo"
        assert await planned(office, *(order(user=user) for user in users)) == [True, True, False, True]


async def test_words_written_apart_for_three_users_serve_a_fourth_and_go_with_the_memory_behind_them(dsn, tmp_path):
    async with open_office(dsn, tmp_path, team_of(), wordy) as office:
        await office.remember("hint", "To learn which crate holds an order, ask at zanzibar.")
        assert await planned(office, *(order(user=name) for name in "abc")) == [True] * 3
        await office.command(retract={"id": "hint"})
        assert await planned(office, order(user="d")) == [False]
        await office.command(erase={"memory_id": "hint"})
        assert b"zanzibar".hex() not in str(await office.everything_stored())
