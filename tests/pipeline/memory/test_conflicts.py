import itertools

import pytest

from tests.pipeline.memory.world import fact, record, team_with
from veche_schemas.enums import short_name
from veche_schemas.v1.error_pb2 import ERROR_CODE_INCONSISTENT

TOOL = {"source": "tool", "source_ref": "crm/1"}
ANA = {"source": "user", "user": "ana"}


async def test_a_quota_that_goes_from_10_to_35_and_back_is_10(world):
    for id_, size in (("a", 10), ("b", 35), ("c", 10)):
        await world.add(id_, f"The quota is {size} GB.", key="quota")
    assert await world.selected("What is the quota?") == ["c"]
    assert await world.left_out("What is the quota?") == {"a": "superseded", "b": "superseded"}


async def test_the_latest_observation_wins_in_whatever_order_they_arrive(world):
    observations = [("2026-01-01", 10), ("2026-02-01", 35), ("2026-03-01", 10)]
    for tenant, order in enumerate(itertools.permutations(observations)):
        fields = {"key": "quota", "tenant": str(tenant)}
        await world.add_all([record(day, f"The quota is {size}.", observed_at=day, **fields) for day, size in order])
        (live,) = await world.selected("What is the quota?", tenant=str(tenant))
        assert (await world.get(live, str(tenant))).text == "The quota is 10."


async def test_a_time_without_a_zone_is_utc(world):
    await world.add("zoned", "The quota is 10.", key="quota", observed_at="2026-03-01T10:00:00+02:00")
    assert await world.add("bare", "The quota is 35.", key="quota", observed_at="2026-03-01T09:00:00") == "active"


async def test_the_more_trusted_wins_even_if_older_unless_it_has_expired(world):
    await world.add("set", "The quota is 10.", key="quota", expires_at="2090-01-01")
    assert await world.add("seen", "The quota is 35.", key="quota", **TOOL) == "superseded"
    world.clock.advance(days=365 * 80)
    assert await world.add("later", "The quota is 50.", key="quota", **TOOL) == "active"


async def test_a_key_conflicts_only_within_its_scope(world):
    await world.add("all", "The language is English.", key="language")
    await world.add("ana", "The language is German.", key="language", **ANA)
    assert await world.selected("Which language?", user="bo") == ["all"]


async def test_what_derives_from_a_superseded_memory_goes_with_it(world):
    await world.add("a", "The quota is 10.", key="quota")
    await world.add("b", "Two uploads fill the quota.", derived_from=["a"])
    await world.add("c", "A third upload breaks the quota.", derived_from=["b"])
    await world.add("d", "The quota has doubled to 20.", key="quota", derived_from=["a"])
    assert await world.selected("quota") == ["d"]


@pytest.mark.parametrize("together", [True, False])
async def test_clashing_triples_supersede_without_a_key(world, together):
    moves = [record(city, f"Ana lives in {city}.", facts=[fact(f"ana livesIn {city}")]) for city in ("Rome", "Oslo")]
    for batch in [moves] if together else [moves[:1], moves[1:]]:
        await world.add_all(batch)
    assert await world.status("Rome") == "superseded"
    assert await world.truth("livesIn(ana, Oslo)") == "true"


async def test_triples_that_contradict_themselves_are_refused(world):
    receipt = await world.receipt("a", "Both.", facts=[fact("ana a Vip"), fact("ana a Regular")])
    assert (short_name(receipt, "status"), receipt.error.code) == ("refused", ERROR_CODE_INCONSISTENT)


async def test_a_narrow_triple_cannot_retire_a_wide_one_but_a_wide_one_retires_a_narrow(world):
    await world.add("wide", "Ana is a regular.", facts=[fact("ana a Regular")])
    assert await world.add("narrow", "Ana is a VIP.", facts=[fact("ana a Vip")], user="ana") == "pending"
    await world.add("own", "Bo is a VIP.", facts=[fact("bo a Vip")], user="bo")
    await world.add("all", "Bo is a regular.", facts=[fact("bo a Regular")])
    assert await world.status("own") == "superseded"
    assert await world.truth("Regular(bo)", user="bo") == "true"


async def test_a_command_that_failed_leaves_no_triple_for_later_writes_to_clash_with(world):
    await world.add("set", "Ana is a regular.", facts=[fact("ana a Regular")])
    await world.add("seen", "Bo is a VIP.", facts=[fact("bo a Vip")], **TOOL)
    failed = await world.do(
        correct={"id": "seen", "replacement": {"text": "Ana is a VIP.", "facts": [fact("ana a Vip")]}}
    )
    assert "more trusted" in failed.error.message
    await world.add("new", "Bo is a regular.", facts=[fact("bo a Regular")])
    assert await world.status("seen") == "superseded"


async def test_nobody_becomes_a_vip_by_saying_so(world):
    await world.add("claim", "I am a VIP in Rome.", facts=[fact("ana a Vip"), fact("ana livesIn Rome")], **ANA)
    assert await world.truth("Vip(ana)", user="ana") == "unknown"
    world.team = team_with(user_predicates=["livesIn"])
    assert [await world.truth(ask, user="ana") for ask in ("Vip(ana)", "livesIn(ana, Rome)")] == ["unknown", "true"]


async def test_nobody_is_unblocked_by_reusing_a_key(world):
    await world.add("block", "Ana is blocked.", key="standing", user="ana", facts=[fact("ana a Blocked")], **TOOL)
    assert await world.add("wish", "All is well.", key="standing", **ANA) == "pending"
    assert await world.truth("Blocked(ana)", user="ana") == "true"
