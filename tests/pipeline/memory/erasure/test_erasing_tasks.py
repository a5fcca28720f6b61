"""An erasure reaches the tasks that hold the text, even those that are on their way."""

import pytest

from tests.pipeline.memory.world import dump
from tests.support.office import open_office, team_of
from tests.support.samples import task
from veche_schemas.enums import short_name
from veche_schemas.v1.memory_command_pb2 import MemoryCommand


@pytest.fixture
async def office(dsn, tmp_path):
    async with open_office(dsn, tmp_path, team_of(), with_model=False) as opened:
        yield opened


def crate(id_, fruit, **fields):
    documents = [{"text": f"The crate holds {fruit}."}]
    return task(id=id_, user="bo", question="What does the crate hold?", documents=documents, **fields)


async def episode_of(office, task_id):
    return await office.runtime.pool.fetchval("SELECT id FROM memories WHERE task_id = $1", task_id)


async def test_the_tasks_that_used_a_memory_are_listed_when_it_is_wrong_and_erased_with_it(office):
    await office.remember("crate", "Crate 2 holds quinces.")
    asked = task(user="bo", question="What does crate 2 hold?")
    assert "quinces" in (await office.answer(asked)).answer
    assert list((await office.command(retract={"id": "crate"})).affected_tasks) == ["t1"]
    assert (await office.command(erase={"memory_id": "crate"})).erasure.tasks == 1
    assert short_name(await office.answer(asked), "status") == "erased"
    assert b"quince" not in await dump(office.runtime.pool)


async def test_erasing_what_a_task_wrote_reaches_the_later_turns_of_its_session_only(office):
    turns = [crate(f"t{n}", fruit, session="s") for n, fruit in enumerate(("figs", "quinces", "plums"))]
    turns.append(crate("t3", "pears", session="other"))
    for turn in turns:
        await office.answer(turn)
        office.clock.advance(seconds=1)
    await office.command(erase={"memory_id": await episode_of(office, "t1")})
    assert b"quince" not in await dump(office.runtime.pool)
    statuses = [short_name(await office.answer(turn), "status") for turn in turns]
    assert statuses == ["answered", "erased", "erased", "answered"]


async def test_the_later_turns_are_reached_when_retention_has_taken_the_task_that_wrote_it(office):
    await office.answer(crate("t1", "quinces", session="s"))
    office.clock.advance(days=20)
    await office.answer(crate("t2", "plums", session="s"))
    office.clock.advance(days=20)
    await office.runtime.sweeper.prune()
    assert (await office.command(erase={"memory_id": await episode_of(office, "t1")})).erasure.tasks == 1
    assert b"quince" not in await dump(office.runtime.pool)


async def test_the_tasks_that_read_a_version_which_retention_has_deleted_are_reached(dsn, tmp_path):
    team = team_of("memory: {retention_days: {fact: 1}}")
    async with open_office(dsn, tmp_path, team, with_model=False) as office:
        await office.remember("first", "Crate 2 holds quinces.")
        await office.answer(task(question="What does crate 2 hold?"))
        await office.command(correct={"id": "first", "replacement": {"id": "second", "text": "Crate 2 holds figs."}})
        office.clock.advance(days=2)
        await office.runtime.memory.maintenance.run(team, audit=False)
        await office.command(erase={"memory_id": "second"})
        assert b"quince" not in await dump(office.runtime.pool)


@pytest.mark.parametrize("by", ["memory_id", "user"])
async def test_a_task_that_read_a_turn_just_before_its_erasure_does_not_store_it(office, monkeypatch, by):
    await office.answer(crate("t1", "quinces", session="s"))
    target = {"memory_id": await episode_of(office, "t1"), "user": "bo"}[by]
    command = MemoryCommand(id="c1", tenant="acme", actor="olga", erase={by: target})
    runtime, requested_at = office.runtime, office.clock()
    accept = runtime.tasks.accept

    async def erase_then_accept(*arguments, **options):
        await runtime.memory.commands.execute(command, team=team_of(), sent_at=requested_at)
        return await accept(*arguments, **options)

    monkeypatch.setattr(runtime.tasks, "accept", erase_then_accept)
    office.clock.advance(seconds=1)
    await office.answer(crate("t2", "plums", session="s"))
    assert b"quince" not in await dump(office.runtime.pool)


async def test_a_planner_that_read_an_episode_just_before_its_erasure_does_not_store_it(dsn, tmp_path, monkeypatch):
    async with open_office(dsn, tmp_path, team_of()) as office:
        await office.answer(crate("t1", "quinces", type="stock", route="team"))
        memories = office.runtime.services.memories
        precedents = memories.precedents

        async def read_then_erase(*arguments, **options):
            (episode,) = await precedents(*arguments, **options)
            await office.command(erase={"memory_id": episode.id})
            return [episode]

        monkeypatch.setattr(memories, "precedents", read_then_erase)
        result = await office.answer(crate("t2", "plums", type="stock", route="team"))
        assert short_name(result, "status") == "erased"
        assert b"quince" not in await dump(office.runtime.pool)
