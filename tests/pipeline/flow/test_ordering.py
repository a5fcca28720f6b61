"""A task waits for what must come before it, and never for ever."""

import asyncio

import pytest

from tests.pipeline.flow.by_hand import admit, execute, result_of, started, status, swept, waits
from tests.pipeline.flow.test_following import approval, claim, decided
from tests.support.office import open_office
from tests.support.samples import question, task, ticket
from veche_consumers.embedded import Runner
from veche_pipeline.flow.arrival import Arrival
from veche_pipeline.teams.team import load_team
from veche_schemas.enums import short_name
from veche_schemas.v1.task_command_pb2 import Cancel, TaskCommand

OUTAGE = {"id": "m", "kind": "fact", "source": "operator", "text": "Ticket t is an outage."}
OUTAGE["facts"] = [{"subject": "t", "predicate": "a", "object": "Outage"}]


def is_outage(id, **fields):
    return task(id=id, ask=["Outage(t)"], **fields)


def truth(dispatch):
    return short_name(result_of(dispatch).conclusions[0], "truth")


@pytest.fixture
async def expenses(dsn, tmp_path):
    async with open_office(dsn, tmp_path, load_team("expenses"), with_model=False) as office:
        yield office.runtime


async def test_a_task_is_decided_after_the_commands_that_it_names(runtime):
    await execute(runtime, add={"memories": [OUTAGE]})
    before = truth(await admit(runtime, is_outage("before", after=["add"])))
    assert waits(await admit(runtime, is_outage("later", after=["add", "retract"])))
    assert await started(runtime) == {}
    assert await runtime.waiting.reason("acme", "later", runtime.clock()) == "commands"

    await execute(runtime, retract={"id": "m"})
    assert before == "true" != truth((await started(runtime))["later"])


async def test_a_task_fails_if_its_command_failed_or_never_comes(runtime, clock):
    await execute(runtime, retract={"id": "nothing"})
    error = result_of(await admit(runtime, is_outage("failed", after=["retract"]))).error
    assert (short_name(error, "code"), error.field) == ("precondition", "after[0]")

    assert waits(await admit(runtime, is_outage("foreign", tenant="globex", after=["retract"])))
    clock.advance(seconds=301)
    ended = (await started(runtime))["foreign"]
    assert status(ended) == "failed"
    assert "retract did not arrive" in result_of(ended).error.message


async def test_a_session_runs_in_order_and_holds_up_no_other(runtime):
    turns = [question(f"t{n}", session="s", user="ana") for n in range(3)]
    running, *others = await asyncio.gather(*(runtime.admitter.admit(Arrival(each, runtime.clock())) for each in turns))
    assert all(map(waits, others))
    assert not waits(await admit(runtime, ticket("other-user", session="s", user="ben")))
    for n in 1, 2:
        assert await started(runtime) == {}
        await Runner(runtime).carry(running)
        (running,) = (await started(runtime)).values()
        brief = (await runtime.tasks.find("acme", running.task_id)).brief
        assert (running.task_id, [turn.task_id for turn in brief.turns]) == (f"t{n}", [f"t{m}" for m in range(n)])


async def test_a_session_goes_on_after_a_waiting_task_is_cancelled(runtime):
    assert waits(await admit(runtime, ticket("first", session="s", after=["never"])))
    assert waits(await admit(runtime, ticket("second", session="s")))
    await runtime.commands.execute(TaskCommand(tenant="acme", task_id="first", cancel=Cancel()))
    assert [*await started(runtime)] == ["second"]
    assert [(each.task_id, status(each)) for each in await swept(runtime)] == [("first", "cancelled")]


async def test_an_approval_that_comes_first_waits_for_its_case(expenses):
    assert waits(await admit(expenses, task(id="ok", follows="c", facts=approval())))
    assert await started(expenses) == {}
    assert status(await admit(expenses, task(id="c", user="ines", facts=claim("c", 400, 300)))) == "escalated"
    assert decided(result_of((await started(expenses))["ok"])) == ("answered", "pay", 700)
    assert (await expenses.tasks.find("acme", "c")).followed_by == "ok"


async def test_a_follower_whose_case_never_comes_is_rejected_and_keeps_its_id_free(expenses):
    await admit(expenses, task(id="ok", follows="misspelt", facts=approval()))
    expenses.clock.advance(seconds=301)
    rejection = result_of((await started(expenses))["ok"])
    assert (short_name(rejection, "status"), rejection.error.field) == ("invalid", "follows")

    await admit(expenses, task(id="c", facts=claim("c", 400, 300)))
    assert status(await admit(expenses, task(id="ok", follows="c", facts=approval()))) == "answered"


async def test_a_follower_with_the_id_of_its_case_is_rejected_and_leaves_the_id_to_the_case(expenses):
    mistaken = await admit(expenses, task(id="c", follows="c", facts=approval()))
    assert not waits(mistaken)
    assert (status(mistaken), result_of(mistaken).error.field) == ("invalid", "follows")
    assert status(await admit(expenses, task(id="c", facts=claim("c", 400, 300)))) == "escalated"


async def test_two_tasks_that_follow_each_other_end(expenses):
    for own, other in "ab", "ba":
        assert waits(await admit(expenses, task(id=own, follows=other, facts=approval())))
    expenses.clock.advance(days=1)
    ended = await swept(expenses)
    assert [*map(status, ended)] == ["failed", "failed"]
    assert "the task that it follows had not ended" in result_of(ended[0]).error.message
