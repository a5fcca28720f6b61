import pytest

from tests.pipeline.memory.world import fact
from veche_schemas.errors import Failure
from veche_schemas.json_form import from_dict
from veche_schemas.v1.memory_pb2 import SENSITIVITY_PUBLIC
from veche_schemas.v1.task_pb2 import Task


async def test_rules_see_another_process_s_write_and_retraction_at_once(world, other):
    assert await other.truth("Favoured(ana)") == "unknown"
    await world.add("vip", "Ana is a VIP.", facts=[fact("ana a Vip")])
    decision = await other.memory.reader.decide(Task(tenant="acme", ask=["Favoured(ana)"]), team=other.team)
    assert (list(decision.memory_ids), decision.revision) == (["vip"], 1)
    await world.do(retract={"id": "vip"})
    assert await other.truth("Favoured(ana)") == "unknown"


async def test_a_triple_reaches_only_the_tasks_in_its_scope(world):
    await world.add("vip", "Ana is a VIP.", facts=[fact("ana a Vip")], user="ana", project="shop")
    readers = [{"user": "ana", "project": "shop"}, {"user": "ana"}, {"user": "bo", "project": "shop"}, {"tenant": "x"}]
    assert [await world.truth("Vip(ana)", **reader) for reader in readers] == ["true"] + ["unknown"] * 3


async def test_a_triple_above_the_clearance_still_binds_and_is_not_revealed(world):
    customer = {"facts": [fact("ana a Customer")]}
    assert await world.truth("Welcome(ana)", **customer) == "true"
    await world.add("block", "Ana is blocked.", facts=[fact("ana a Blocked")], sensitivity="restricted")
    assert await world.truth("Welcome(ana)", **customer) == "unknown"
    decision = await world.memory.reader.decide(
        from_dict({"tenant": "acme", "ask": ["Blocked(?c)"]}, Task), team=world.team
    )
    assert not decision.verdict.conclusions[0].answers


async def test_a_reader_may_narrow_its_clearance(world):
    await world.add("vip", "Ana is a VIP.", facts=[fact("ana a Vip")])
    assert await world.truth("Vip(ana)", options={"clearance": SENSITIVITY_PUBLIC}) != "true"


async def test_an_expired_triple_stops_counting_without_any_write(world):
    await world.add("vip", "Ana is a VIP.", facts=[fact("ana a Vip")], expires_at="2090-01-01")
    assert await world.truth("Vip(ana)") == "true"
    world.clock.advance(days=365 * 80)
    assert await world.truth("Vip(ana)") == "unknown"


async def test_rules_can_be_asked_as_of_a_past_revision(world):
    await world.add("rome", "Ana lives in Rome.", facts=[fact("ana livesIn Rome")])
    await world.add("oslo", "Ana lives in Oslo.", facts=[fact("ana livesIn Oslo")])
    truths = [await world.truth("livesIn(ana, Rome)", options={"revision": revision}) for revision in (0, 1, 3)]
    assert truths == ["unknown", "true", "false"]


async def test_a_clash_names_the_revision_that_was_read(world):
    await world.add("vip", "Ana is a VIP.", facts=[fact("ana a Vip")])
    with pytest.raises(Failure) as raised:
        await world.truth("Favoured(ana)", facts=[fact("ana a Regular")])
    assert raised.value.revision == 1


async def test_tenants_without_triples_of_their_own_learn_nothing_from_each_other_s_tasks(world):
    await world.add("vip", "Ana is a VIP.", facts=[fact("ana a Vip")], user="ana")
    assert await world.truth("Favoured(ana)", user="ana") == "true"
    with pytest.raises(Failure):
        await world.truth("Favoured(ana)", user="ana", facts=[fact("ana a Regular")])
    assert await world.truth("Favoured(ana)", user="ana", tenant="other") == "unknown"
