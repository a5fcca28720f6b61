"""A model may say that a write replaces earlier memories, and retires only what the writer could have."""

from contextlib import AsyncExitStack

import pytest
from aiohttp import web

from tests.pipeline.memory.world import fact, open_world, team_with
from tests.support.scripted_model import scripted_model
from veche_pipeline.engines.llm.same_key import SameKeyModel
from veche_pipeline.models.chat.endpoints import ChatSettings, open_chat

OLD, NEW = "Aino's desk is in the annex.", "Aino's desk is in the tower."


def replaces_all(call):
    return {"key": "desk", "replaces": ["old", *(each["ref"] for each in call.data["earlier"])]}


@pytest.fixture
async def keyed(pool, tmp_path):
    async with AsyncExitStack() as stack:

        async def make(script=replaces_all, **policy):
            model = await stack.enter_async_context(scripted_model(script))
            chat = await stack.enter_async_context(open_chat(ChatSettings(model_url=model.url, model="scripted")))
            world = await stack.enter_async_context(open_world(pool, tmp_path, same_key=SameKeyModel(chat)))
            world.team = team_with(**{"model_keys": True} | policy)
            return world, model

        yield make


async def audit(world):
    return (await world.memory.auditor.run(world.team, limit=100))[0]


async def test_the_write_does_not_wait_and_the_auditor_then_replaces_the_earlier_memory(keyed):
    world, model = await keyed()
    assert [await world.add("old", OLD), await world.add("new", NEW), len(model.calls)] == ["active", "active", 0]
    await audit(world)
    await audit(world)
    assert [await world.status("old"), await world.status("new"), len(model.calls)] == ["superseded", "active", 1]
    assert NEW not in model.calls[0].messages[0]["content"]
    assert model.calls[0].data["new"]["text"] == NEW


async def test_what_the_model_replaced_comes_back_when_the_write_is_marked_wrong(keyed):
    world, _ = await keyed()
    await world.add("old", OLD)
    await world.add("new", NEW)
    await audit(world)
    await world.do(retract={"id": "new"})
    await audit(world)
    assert await world.selected("Where is Aino's desk?") == ["old"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"user": "aino"}, {"user": "aino", "source": "user"}),
        ({}, {"user": "aino"}),
        ({"kind": "constraint"}, {}),
        ({"facts": [fact("aino a Vip")]}, {}),
        ({}, {"source": "web"}),
        ({}, {"text": "Aino's desk might be in the tower."}),
        ({}, {"observed_at": "2099-01-01T00:00:00Z"}),
        ({}, {"sensitivity": "restricted"}),
        ({"text": "Order 4 is in the annex."}, {"text": "Order 5 is in the tower."}),
    ],
)
async def test_the_model_cannot_retire_what_the_write_could_not(keyed, old, new):
    world, _ = await keyed()
    await world.add("old", **{"text": OLD} | old)
    await world.add("new", **{"text": NEW} | new)
    await audit(world)
    assert await world.status("old") == "active"


async def test_no_memory_goes_to_the_model_unless_the_team_asks_for_it(keyed):
    world, model = await keyed(model_keys=False)
    await world.add("old", OLD)
    await world.add("new", NEW)
    await audit(world)
    assert not model.calls


async def test_a_memory_waits_for_its_key_while_the_model_is_away(keyed):
    is_away = True
    world, _ = await keyed(lambda call: web.Response(status=503) if is_away else replaces_all(call))
    await world.add("old", OLD)
    await world.add("new", NEW)
    await audit(world)
    assert await world.status("old") == "active"
    is_away = False
    await audit(world)
    assert await world.status("old") == "superseded"


async def test_a_reply_that_cannot_be_read_replaces_nothing(keyed):
    world, _ = await keyed(lambda call: "Replace them all.")
    await world.add("old", OLD)
    await world.add("new", NEW)
    assert [await audit(world), await audit(world), await world.status("old")] == [2, 0, "active"]
