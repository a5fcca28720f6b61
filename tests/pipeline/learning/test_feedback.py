import asyncio

import pytest

from tests.support.deployment import until
from tests.support.office import open_office, team_of
from tests.support.samples import question
from veche_consumers.cli.decide.feedback import feedback
from veche_schemas.errors import CannotStart, Invalid
from veche_schemas.v1.task_command_pb2 import Feedback, TaskCommand


@pytest.fixture
async def office(dsn, tmp_path):
    async with open_office(dsn, tmp_path, team_of(), with_model=False) as office:
        await office.remember("planted", "The depot opens at noon.", source="tool", source_ref="crm/1")
        await office.remember("parking", "The depot has parking behind the hall.")
        yield office


def asking(name):
    return question(name, documents=[], type="hours")


async def test_a_planted_memory_leaves_the_contexts_and_the_tasks_that_it_affected_are_listed(office):
    names = [f"t{n}" for n in range(6)]
    assert {(await office.answer(asking(name))).answer for name in names} == {"The depot opens at noon."}
    effects = [await office.runtime.commands.feedback.give("acme", name, correct=False) for name in names[:5]]
    assert [[*effect.memories.affected_tasks] for effect in effects] == [[], [], [], [], names]
    later = await office.answer(asking("later"))
    assert [candidate.id for candidate in later.context.included] == ["parking"]
    assert "noon" not in later.answer
    assert (await office.memory("parking")).standing.confidence == 1


async def test_feedback_counts_once_and_the_first_verdict_stands(office):
    await office.answer(asking("t1"))
    assert sorted(await asyncio.gather(*(office.judge("t1", False) for _ in range(4)))) == [False, False, False, True]
    assert not await office.judge("t1", True)
    assert (await office.memory("planted")).standing.confidence == pytest.approx(0.64, abs=1e-3)
    assert await office.runtime.pool.fetchval("SELECT correct FROM lessons") is False


async def test_feedback_reaches_no_other_tenants_task_and_needs_a_verdict(office):
    await office.answer(asking("t1"))
    assert not await office.judge("t1", False, tenant="rival")
    with pytest.raises(Invalid, match=r"feedback\.correct"):
        await office.runtime.commands.execute(TaskCommand(tenant="acme", task_id="t1", feedback=Feedback()))
    assert (await office.everything_stored())["feedback"] == []


async def test_retention_takes_a_tasks_lesson_and_feedback_with_it(office):
    await office.answer(asking("t1"))
    await office.judge("t1", True)
    office.clock.advance(days=400)
    await office.runtime.sweeper.prune()
    stored = await office.everything_stored()
    assert stored["lessons"] == stored["feedback"] == []


async def test_feedback_counts_once_for_as_long_as_its_task_is_stored(office):
    await office.answer(asking("t1"))
    await office.judge("t1", False)
    once = (await office.memory("planted")).standing
    office.clock.advance(days=400)
    await office.runtime.memory.answers.prune(before=office.clock())
    await office.judge("t1", False)
    assert (await office.memory("planted")).standing == once


async def test_the_command_says_what_changed(office, dsn, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("VECHE_POSTGRES", dsn)
    monkeypatch.setenv("VECHE_DATA", str(tmp_path / "other"))
    await office.answer(asking("t1"))
    assert [await feedback("t1", verdict, tenant="acme") for verdict in ("wrong", "wrong", "right")] == [0, 0, 1]
    assert "Memory planted was cited" in capfd.readouterr().out
    with pytest.raises(CannotStart, match="no result for task t2"):
        await feedback("t2", "wrong", tenant="acme")


async def test_feedback_travels_through_kafka(deployment):
    await deployment.set_up()
    async with deployment.worker() as worker, deployment.client() as client:
        await client.submit(question(type="hours"))
        for _ in range(2):
            await client.feedback("acme", "t1", correct=False)
        await until(lambda: worker.runtime.pool.fetchval("SELECT true FROM lessons WHERE NOT correct"))
        assert await worker.runtime.pool.fetchval("SELECT count(*) FROM feedback") == 1
