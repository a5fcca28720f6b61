import pytest

from tests.pipeline.memory.world import dump, fact, open_world, record
from veche_consumers.embedded import Runner
from veche_consumers.runtime import open_runtime
from veche_consumers.settings import Settings
from veche_pipeline.memory.index.edge import EdgeIndex
from veche_schemas.enums import short_name
from veche_schemas.errors import Unavailable
from veche_schemas.json_form import from_dict
from veche_schemas.v1.memory_command_pb2 import MemoryCommand
from veche_schemas.v1.task_pb2 import Task

ANA = {"source": "user", "user": "ana"}


@pytest.mark.parametrize(
    "target", [{"memory_id": "first"}, {"memory_id": "again"}, {"user": "ana"}, {"whole_tenant": True}]
)
async def test_no_table_holds_the_text_after_an_erasure(world, target):
    await world.add("first", "Ana grows quinces.", **ANA)
    await world.add("again", "Ana grows quinces.", **ANA)
    await world.do(
        correct={"id": "first", "replacement": {"id": "second", "text": "Ana sells quinces."}}, note="quinces!"
    )
    await world.add("derived", "So quinces matter.", derived_from=["second"], source="model")
    await world.add(
        "episode", "Asked about quinces.", derived_from=["second"], kind="episode", source="model", task_id="t"
    )
    await world.add("namesake", "Ana grows pears.", tenant="other", **ANA)
    assert await world.selected("quinces", user="ana") == ["second"]

    receipt = (await world.do(erase=target)).erasure

    assert (receipt.memories, list(receipt.checked)) == (5, ["memories", "tasks", "index"])
    assert b"quince" not in await dump(world.pool)
    assert await world.pool.fetchval("SELECT count(vector) FROM memories") == 1
    assert await world.selected("pears", tenant="other", user="ana") == ["namesake"]


async def test_what_a_rule_derived_from_an_erased_fact_is_gone_after_a_rebuild_too(world, tmp_path):
    await world.add("vip", "Ana is a VIP.", facts=[fact("ana a Vip")])
    assert await world.truth("Favoured(ana)") == "true"
    await world.do(erase={"memory_id": "vip"})
    await world.memories.reindex.run()
    async with open_world(world.pool, tmp_path) as restarted:
        for process in (world, restarted):
            assert (await process.truth("Favoured(ana)"), await process.selected("Is Ana a VIP?")) == ("unknown", [])


@pytest.mark.parametrize("target", [{"memory_id": "a"}, {"user": "ana"}, {"whole_tenant": True}])
async def test_an_old_message_brings_nothing_back_and_a_new_one_is_remembered(world, target):
    sent_at = world.tick()
    await world.add("a", "Ana grows quinces.", sent_at=sent_at, **ANA)
    await world.do(erase=target)
    assert await world.add("a", "Ana grows quinces.", sent_at=sent_at, **ANA) == "refused"
    late = {"kind": "episode", "source": "model", "task_id": "t", "user": "ana", "derived_from": ["a"]}
    assert await world.add("e", "Asked about quinces.", sent_at=sent_at, **late) == "refused"
    assert await world.add("a", "Ana grows pears.", **ANA) == "active"
    assert await world.selected("What does Ana grow?", user="ana") == ["a"]


async def test_another_process_drops_its_copies_at_its_next_sweep(world, other, monkeypatch):
    removed = []
    apply = EdgeIndex.apply

    async def watched(index, scope, revision, points, places):
        removed.extend(places)
        await apply(index, scope, revision, points, places)

    monkeypatch.setattr(EdgeIndex, "apply", watched)
    await world.add_all([record("a", "Ana grows quinces.", **ANA), record("b", "Bo grows pears.", user="bo")])
    await other.selected("quinces", user="ana")
    await world.do(erase={"user": "ana"})
    assert removed == []
    await other.memories.maintain(other.team)
    assert len(removed) == 1


async def test_no_receipt_is_published_until_the_index_is_checked(world, monkeypatch):
    await world.add("a", "Ana grows quinces.", **ANA)
    await world.selected("quinces", user="ana")
    with monkeypatch.context() as broken:

        async def keeps_everything(*_):
            pass

        broken.setattr(EdgeIndex, "apply", keeps_everything)
        with pytest.raises(Unavailable, match="1 points of the index"):
            await world.do(id="c1", erase={"user": "ana"})
        assert not any(event.command_id for event in (await world.memories.outbox.unpublished()).events)
    assert (await world.do(id="c1", erase={"user": "ana"})).erasure.memories == 1
    assert (await world.memories.outbox.unpublished()).events[-1].erasure.checked


async def test_the_tasks_that_used_a_memory_are_listed_when_it_is_wrong_and_erased_with_it(dsn, tmp_path):
    async with open_runtime(Settings(postgres=dsn, data=tmp_path)) as runtime:
        memories, team, runner = runtime.services.memories, await runtime.teams.current(), Runner(runtime)

        async def do(**command):
            sent = from_dict({"id": next(iter(command)), "tenant": "acme", "actor": "olga"} | command, MemoryCommand)
            return await memories.execute(sent, team=team, sent_at=runtime.clock())

        await memories.add([record("crate", "Crate 2 holds quinces.")], team=team, sent_at=runtime.clock())
        task = Task(id="t1", tenant="acme", user="bo", question="What does crate 2 hold?")
        assert "quinces" in (await runner.answer(task)).answer
        assert list((await do(retract={"id": "crate"})).affected_tasks) == ["t1"]
        assert (await do(erase={"memory_id": "crate"})).erasure.tasks == 1
        assert short_name(await runner.answer(task), "status") == "erased"
        assert b"quince" not in await dump(runtime.pool)


async def test_erasing_what_a_task_wrote_reaches_the_later_turns_of_its_session_only(dsn, tmp_path):
    async with open_runtime(Settings(postgres=dsn, data=tmp_path)) as runtime:
        memories, team, runner = runtime.services.memories, await runtime.teams.current(), Runner(runtime)

        async def ask(id_, session, fruit):
            asked = {"question": "What does the crate hold?", "documents": [{"text": f"The crate holds {fruit}."}]}
            return await runner.answer(Task(id=id_, tenant="acme", user="bo", session=session, **asked))

        turns = [("t0", "s", "figs"), ("t1", "s", "quinces"), ("t2", "s", "plums"), ("t3", "other", "pears")]
        for turn in turns:
            await ask(*turn)
        (written,) = [memory async for memory in memories.history.memories("acme") if memory.task_id == "t1"]
        command = MemoryCommand(id="c", tenant="acme", actor="olga", erase={"memory_id": written.id})
        await memories.execute(command, team=team, sent_at=runtime.clock())
        assert b"quince" not in await dump(runtime.pool)
        statuses = [short_name(await ask(*turn), "status") for turn in turns]
        assert statuses == ["answered", "erased", "erased", "answered"]
