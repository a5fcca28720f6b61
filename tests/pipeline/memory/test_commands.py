import asyncio
from datetime import timedelta

import pytest

from veche_schemas.enums import short_name
from veche_schemas.errors import Invalid
from veche_schemas.v1.error_pb2 import ERROR_CODE_ID_REUSED

NOTE = {"kind": "fact", "source": "operator", "text": "The depot opens at six."}


async def drain(world):
    events = []
    while (batch := await world.memory.outbox.unpublished()).events:
        events += batch.events
        await world.memory.outbox.published(batch)
    return events


async def test_a_command_that_two_workers_get_takes_effect_once(world, other):
    first, second = await asyncio.gather(*(worker.do(id="c1", add={"memories": [NOTE]}) for worker in (world, other)))
    assert first == second
    assert await world.memory.history.head("acme") == 1


async def test_a_reused_command_id_is_answered_with_an_error(world):
    await world.do(id="c1", add={"memories": [NOTE]})
    await drain(world)
    await world.do(id="c1", erase={"whole_tenant": True})
    (event,) = await drain(world)
    assert (event.command_id, event.error.code) == ("c1", ERROR_CODE_ID_REUSED)


async def test_a_command_cannot_write_for_another_tenant_or_pose_as_a_task(world):
    assert (await world.do(add={"memories": [NOTE | {"tenant": "other"}]})).error.field == "add.memories[0].tenant"
    event = await world.do(add={"memories": [NOTE | {"kind": "episode", "source": "model", "task_id": "t1"}]})
    assert short_name(event.receipts[0], "status") == "pending"


async def test_a_malformed_command_is_answered_if_it_can_be(world):
    assert (await world.do()).error.field == "action"
    assert (await world.do(erase={"whole_tenant": False})).error.field == "erase"
    with pytest.raises(Invalid, match="id"):
        await world.do(id="", add={})


async def test_events_stay_in_the_outbox_until_published_and_hold_no_text(world):
    await world.do(id="c1", add={"memories": [NOTE | {"id": "a"}]})
    await world.do(id="c2", retract={"id": "a"}, note="The depot has closed.")
    assert (await world.memory.outbox.unpublished()).events == (await world.memory.outbox.unpublished()).events
    changes, *answers = await drain(world)
    assert [short_name(change, "status") for change in changes.changes] == ["active", "retracted"]
    assert [answer.command_id for answer in answers] == ["c1", "c2"]
    assert "depot" not in str([changes, *answers])
    assert await drain(world) == []


async def test_a_long_log_is_published_whole_and_in_order(world, monkeypatch):
    monkeypatch.setattr("veche_pipeline.memory.store.outbox._CHANGES", 400)
    await world.do(add={"memories": [NOTE | {"text": f"Note {n}."} for n in range(600)]})
    assert [change.revision for event in await drain(world) for change in event.changes] == list(range(1, 601))


async def test_a_repeated_command_is_answered_again(world):
    await world.do(id="c1", add={"memories": [NOTE]})
    await drain(world)
    await world.do(id="c1", add={"memories": [NOTE]})
    assert [event.command_id for event in await drain(world)] == ["c1"]


async def test_a_command_that_is_repeated_while_its_answer_is_being_published_is_answered_again(world):
    await world.do(id="c1", add={"memories": [NOTE]})
    on_its_way = await world.memory.outbox.unpublished()
    await world.do(id="c1", add={"memories": [NOTE]})
    await world.memory.outbox.published(on_its_way)
    assert [event.command_id for event in await drain(world)] == ["c1"]


async def test_a_command_is_forgotten_when_its_last_copy_is_older_than_the_retention(world):
    await world.add("a", "The depot opens at six.")

    async def takes_effect(*, days_later):
        world.clock.advance(days=days_later)
        await world.memory.answers.prune(before=world.clock() - timedelta(days=30))
        before = await world.memory.history.head("acme")
        await world.do(id="c1", feedback={"ids": ["a"], "helpful": True})
        return await world.memory.history.head("acme") > before

    assert [await takes_effect(days_later=days) for days in (0, 29, 29, 31)] == [True, False, False, True]
