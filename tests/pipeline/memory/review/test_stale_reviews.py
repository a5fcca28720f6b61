"""Two people who look at one memory."""

import pytest

from veche_schemas.v1.error_pb2 import ERROR_CODE_STALE

ACTIONS = {
    "approved": {"approve": {"id": "m"}},
    "turned down": {"retract": {"id": "m"}},
    "replaced": {"correct": {"id": "m", "replacement": {"text": "The ferry leaves at ten."}}},
}


async def pending(world):
    assert await world.add("m", "The ferry leaves at nine.", source="web") == "pending"
    return (await world.get("m")).standing.revision


@pytest.mark.parametrize("second", ACTIONS)
@pytest.mark.parametrize("first", ACTIONS)
async def test_the_second_decision_changes_nothing_and_names_who_came_first(world, first, second):
    seen = await pending(world)
    assert not (await world.do(actor="olga", seen_revision=seen, **ACTIONS[first])).HasField("error")
    head = await world.memory.history.head("acme")

    error = (await world.do(actor="piet", seen_revision=seen, **ACTIONS[second])).error
    assert (error.code, error.message) == (ERROR_CODE_STALE, f"Already {first} by olga.")
    assert await world.memory.history.head("acme") == head


async def test_a_change_that_decided_nothing_neither_stops_a_reviewer_nor_takes_the_credit(world):
    before_approval = await pending(world)
    await world.do(actor="olga", approve={"id": "m"})
    after_approval = (await world.get("m")).standing.revision
    await world.do(actor="a reader", feedback={"ids": ["m"], "helpful": True})

    assert (await world.do(seen_revision=before_approval, retract={"id": "m"})).error.message.endswith("by olga.")
    await world.do(seen_revision=after_approval, retract={"id": "m"})
    assert await world.status("m") == "retracted"


async def test_correcting_a_pending_memory_approves_it(world):
    await pending(world)
    await world.do(correct={"id": "m", "replacement": {"id": "right", "text": "The ferry leaves at ten."}})
    assert await world.selected("When does the ferry leave?") == ["right"]
    assert await world.memory.history.to_review("acme") == []
