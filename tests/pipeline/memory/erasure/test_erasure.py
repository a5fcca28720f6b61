import pytest

from tests.pipeline.memory.world import dump, fact, open_world, record
from veche_pipeline.memory.erasure.removal import erase
from veche_pipeline.memory.index.edge import EdgeIndex
from veche_schemas.errors import Unavailable
from veche_schemas.v1.memory_command_pb2 import Erase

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


async def test_an_error_that_quotes_what_a_user_sent_is_erased_with_them(world):
    await world.add("home", "Ana lives in Rome.", user="ana", facts=[fact("ana livesIn rome")])
    torn = {"text": "Ana has two homes.", "facts": [fact("ana livesIn quinceton"), fact("ana livesIn rome")]}
    commands = {
        "add": {"memories": [torn | {"kind": "fact", "source": "operator", "user": "ana"}]},
        "correct": {"id": "home", "replacement": torn},
    }
    for name, command in commands.items():
        assert "quinceton" in str(await world.do(id=name, **{name: command}))
    await world.do(erase={"user": "ana"})
    assert (await world.do(id="correct", correct=commands["correct"])).HasField("error")
    assert b"quince" not in await dump(world.pool)


async def test_what_a_rule_derived_from_an_erased_fact_is_gone_after_a_rebuild_too(world, tmp_path):
    await world.add("vip", "Ana is a VIP.", facts=[fact("ana a Vip")])
    assert await world.truth("Favoured(ana)") == "true"
    await world.do(erase={"memory_id": "vip"})
    await world.memory.reindex.run()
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


@pytest.mark.parametrize("minutes", [0, 60])
async def test_another_process_drops_its_copies_however_long_an_erasure_takes(world, other, monkeypatch, minutes):
    removed = []
    apply = EdgeIndex.apply

    async def watched(index, scope, revision, points, places):
        removed.extend(places)
        await apply(index, scope, revision, points, places)

    monkeypatch.setattr(EdgeIndex, "apply", watched)
    await world.add_all([record("a", "Ana grows quinces.", **ANA), record("b", "Bo grows pears.", user="bo")])
    await other.selected("quinces", user="ana")
    async with world.memory.log.edit("acme") as edit:
        await erase(edit, "acme", Erase(user="ana"), actor="olga", requested_at=world.clock())
        world.clock.advance(minutes=minutes)
        await other.memory.purger.catch_up()
    assert removed == []
    await other.memory.purger.catch_up()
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
        assert not any(event.command_id for event in (await world.memory.outbox.unpublished()).events)
    assert (await world.do(id="c1", erase={"user": "ana"})).erasure.memories == 1
    assert (await world.memory.outbox.unpublished()).events[-1].erasure.checked
