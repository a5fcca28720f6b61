import pytest

from tests.pipeline.memory.world import WordEmbedder, fact, open_world, record
from veche_schemas.enums import short_name
from veche_schemas.errors import CannotStart, Failure, Invalid, Unavailable
from veche_schemas.v1.error_pb2 import ERROR_CODE_MODEL


@pytest.fixture
async def past(world):
    """Revision 1 sets a quota, 2 and 3 replace it, and 4 adds a constraint."""
    await world.add("q10", "The quota is 10.", key="quota")
    world.clock.advance(days=1)
    await world.add("q35", "The quota is 35.", key="quota")
    await world.add("rule", "Never delete uploads.", kind="constraint")
    return world


async def exported(world, tenant="acme"):
    return [line async for line in world.memory.transfer.export(tenant)]


async def test_selection_can_read_a_past_revision(past):
    seen = [await past.selected("What is the quota?", options={"revision": revision}) for revision in (0, 1, 3, 4)]
    assert seen == [[], ["q10"], ["q35"], ["rule", "q35"]]
    with pytest.raises(Invalid, match="from 0 to 4"):
        await past.selected("What is the quota?", options={"revision": 5})


async def test_later_memories_cannot_crowd_out_the_past(past):
    await past.add_all([record(f"n{n}", f"What is the quota {n}?") for n in range(200)])
    assert await past.selected("What is the quota?", options={"revision": 1}) == ["q10"]


async def test_a_time_names_the_revision_that_stood_then(past):
    past.clock.advance(hours=-12)
    assert await past.memory.history.revision_at("acme", past.clock()) == 1


async def test_the_difference_gives_each_memory_before_and_after(past):
    difference = [
        (after.id, before and short_name(before, "status"), short_name(after, "status"))
        async for before, after in past.memory.history.difference("acme", 1, 3)
    ]
    assert difference == [("q10", "active", "superseded"), ("q35", None, "active")]


async def test_a_revert_adds_to_the_log_and_can_itself_be_reverted(past):
    await past.do(revert={"revision": 1})
    assert await past.selected("What is the quota?") == ["q10"]
    await past.do(revert={"revision": 4})
    assert await past.selected("What is the quota?") == ["rule", "q35"]


async def test_a_revert_brings_back_nothing_that_was_erased(past):
    await past.do(erase={"memory_id": "q10"})
    await past.do(revert={"revision": 1})
    assert await past.selected("What is the quota?") == await past.selected("quota", options={"revision": 1}) == []


async def test_export_and_import_round_trip_a_tenant(past):
    turns = [record(f"t{n}", f"Turn {n}.", kind="episode", thread="chat", user="ana") for n in range(3)]
    await past.add_all([*turns, record("vip", "Ana is a VIP.", facts=[fact("ana a Vip")]), record("again", "Turn 0.")])
    await past.add("same", "Ana is a VIP.")
    await past.add("episode", "Asked.", kind="episode", source="model", task_id="t1", derived_from=["vip"])
    await past.do(consent={"user": "bo", "remember": False})
    lines = await exported(past)
    await past.memory.transfer.restore("copy", lines)
    copied = await exported(past, "copy")
    for line in copied:
        line.tenant = "acme"
        if line.HasField("memory"):
            line.memory.tenant = "acme"
    assert copied == lines
    assert await past.truth("Favoured(ana)", tenant="copy") == "true"
    assert await past.selected("What is the quota?", tenant="copy", options={"revision": 1}) == ["q10"]


async def test_an_import_needs_an_empty_tenant_and_leaves_out_who_was_erased(past):
    await past.add("ana", "Ana likes tea.", user="ana")
    lines = await exported(past)
    with pytest.raises(Invalid, match="already holds"):
        await past.memory.transfer.restore("acme", lines)
    await past.do(erase={"user": "ana"})
    await past.do(erase={"whole_tenant": True})
    imported = await past.memory.transfer.restore("acme", lines)
    assert (imported.memories, imported.erased) == (3, 1)
    assert await past.selected("What is the quota? Who likes tea?", user="ana") == ["rule", "q35"]


async def test_an_import_leaves_out_a_tasks_episode_that_was_erased_by_its_id(world):
    await world.add("e", "Asked about quinces.", kind="episode", source="model", task_id="t1")
    lines = await exported(world)
    await world.do(erase={"memory_id": "e"})
    imported = await world.memory.transfer.restore("acme", lines)
    assert (imported.memories, imported.erased) == (0, 1)


async def test_another_embedder_gets_a_clear_message_and_a_reindex_loses_nothing(past, tmp_path):
    await past.selected("quota")
    async with open_world(past.pool, tmp_path, embedder=WordEmbedder("wider", 512)) as moved:
        for use in (moved.selected("What is the quota?"), moved.add("new", "A note.")):
            with pytest.raises(CannotStart, match="veche memory reindex"):
                await use
        await moved.memory.reindex.run()
        assert await moved.selected("What is the quota?") == ["rule", "q35"]
    with pytest.raises(CannotStart, match="wider"):
        await past.selected("quota")


async def test_an_interrupted_reindex_can_be_undone(past, tmp_path):
    class Failing(WordEmbedder):
        async def embed(self, texts):
            if len(self.seen) > 200:
                raise Failure(ERROR_CODE_MODEL, "Out of credit.")
            return await super().embed(texts)

    await past.add_all([record(f"n{n}", f"Note {n}.") for n in range(300)])
    async with open_world(past.pool, tmp_path, embedder=Failing("wider", 512)) as moved:
        with pytest.raises(Failure):
            await moved.memory.reindex.run()
    with pytest.raises(Unavailable, match="reindex"):
        await past.selected("quota")
    await past.memory.reindex.run()
    assert await past.selected("Note 12", options={"limit": 2}) == ["rule", "n12"]
