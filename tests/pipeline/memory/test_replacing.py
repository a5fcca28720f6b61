"""What may not replace a live memory, and what comes back when a replacement was wrong."""

import itertools
from datetime import timedelta

import pytest

from tests.pipeline.memory.world import fact, record
from veche_pipeline.teams.team import Team
from veche_schemas.enums import short_name

WEB = {"source": "web", "source_ref": "https://example.org/page"}
TOOL = {"source": "tool", "source_ref": "crm/1"}


@pytest.fixture(params=["key", "triples"])
def home(request):
    """A record of where Ana lives. Any two conflict, by their key or by their triples."""

    def said(city, **fields):
        link = {"key": "home"} if request.param == "key" else {"facts": [fact(f"ana livesIn {city}")]}
        return record(city, f"Ana lives in {city}.", **link, **fields)

    return said


async def live(world):
    return await world.selected("Where does Ana live?")


async def test_an_expired_record_replaces_nothing_in_either_order(world, home):
    expired = {"observed_at": "2021-01-01", "expires_at": "2022-01-01"}
    await world.add_all([home("Riga", **expired)])
    await world.add_all([home("Rome", observed_at="2019-01-01", **TOOL)])
    (receipt,) = await world.add_all([home("Oslo", **expired)])
    assert (short_name(receipt, "status"), await live(world)) == ("archived", ["Rome"])


async def test_approving_a_record_that_expired_while_it_waited_replaces_nothing(world, home):
    soon = (world.clock() + timedelta(hours=1)).isoformat()
    await world.add_all([home("Rome"), home("Oslo", certainty=0.1, expires_at=soon)])
    world.clock.advance(hours=2)
    await world.do(approve={"id": "Oslo"})
    assert (await world.status("Oslo"), await live(world)) == ("archived", ["Rome"])


async def test_a_record_dated_in_the_future_waits_for_a_person_and_pins_nothing(world, home):
    await world.add_all([home("Rome"), home("Oslo", observed_at="2206-01-01")])
    assert (await world.status("Oslo"), await live(world)) == ("pending", ["Rome"])
    await world.do(approve={"id": "Oslo"})
    assert await live(world) == ["Oslo"]
    await world.add_all([home("Riga", observed_at="2025-01-01")])
    assert await live(world) == ["Riga"]


async def test_a_clock_that_runs_a_little_fast_is_no_future_date(world, home):
    await world.add_all([home("Rome"), home("Oslo", observed_at=(world.clock() + timedelta(seconds=40)).isoformat())])
    assert await live(world) == ["Oslo"]


async def test_neither_a_repeat_nor_a_correction_carries_a_future_date_over(world):
    await world.add("a", "Ana lives in Rome.", key="home", observed_at="2025-01-01")
    await world.add("b", "Ana lives in Rome.", key="home", observed_at="2206-01-01")
    assert (await world.get("a")).standing.last_observed_at.ToDatetime().year == 2025
    await world.add("c", "Bo lives in Rome.", observed_at="2206-01-01")
    await world.do(correct={"id": "c", "replacement": {"id": "d", "text": "Bo lives in Oslo."}})
    assert (await world.get("d")).standing.last_observed_at.ToDatetime().year == world.clock().year


@pytest.mark.parametrize("order", [*itertools.permutations(["Oslo", "Riga", "Bern"])], ids="-".join)
async def test_the_latest_value_that_is_not_wrong_is_live_in_whatever_order_they_are_marked(world, home, order):
    cities = ["Rome", "Oslo", "Riga", "Bern"]
    await world.add_all([home(city) for city in cities])
    for wrong in order:
        await world.do(retract={"id": wrong})
        cities.remove(wrong)
        assert await live(world) == cities[-1:]


async def test_a_record_that_lost_to_a_wrong_one_takes_its_place(world, home):
    dated = [("Rome", "2024-01-01"), ("Oslo", "2026-01-01"), ("Riga", "2025-01-01")]
    await world.add_all([home(city, observed_at=day) for city, day in dated])
    event = await world.do(retract={"id": "Oslo"})
    assert {each.id: short_name(each, "status") for each in event.receipts} == {"Oslo": "retracted", "Riga": "active"}
    await world.do(retract={"id": "Riga"})
    assert await live(world) == ["Rome"]


async def test_a_value_that_is_only_out_of_date_brings_nothing_back(world, home):
    await world.add_all([home("Rome"), home("Oslo"), home("Riga")])
    await world.do(retract={"id": "Riga", "outdated": True})
    await world.do(retract={"id": "Oslo"})
    assert await live(world) == []


async def test_what_derives_from_a_restored_memory_comes_back_as_it_was(world, home):
    derived = [record("near", "Ana is near the coast.", derived_from=["Rome"])]
    derived += [
        record("swims", "Ana swims.", derived_from=["near"]),
        record("guess", "Sunny.", derived_from=["Rome"], **WEB),
    ]
    await world.add_all([home("Rome"), *derived, home("Oslo")])
    await world.do(retract={"id": "Oslo"})
    assert [await world.status(id_) for id_ in ("near", "swims", "guess")] == ["active", "active", "pending"]


async def test_a_replacement_that_falls_with_its_source_or_after_feedback_is_undone_too(world, home):
    await world.add_all([home("Rome"), record("form", "A form came."), home("Oslo", derived_from=["form"])])
    await world.do(retract={"id": "form"})
    assert await live(world) == ["Rome"]
    await world.add_all([home("Riga")])
    for _ in range(6):
        await world.do(feedback={"ids": ["Riga"], "helpful": False})
    await world.do(retract={"id": "Riga"})
    assert await live(world) == ["Rome"]


async def test_a_wrong_value_does_not_come_back_as_its_own_repeat(world):
    await world.add("Rome", "Ana lives in Rome.", key="home", **TOOL)
    await world.add("seen", "Ana lives in Oslo.", key="home", **TOOL)
    await world.add("typed", "Ana lives in Oslo.", key="home")
    await world.do(retract={"id": "typed"})
    assert (await world.status("seen"), await live(world)) == ("retracted", ["Rome"])


async def test_a_wrong_correction_is_undone_unless_it_was_corrected_in_turn(world):
    await world.add("Rome", "Ana lives in Rome.")
    for old, new in (("Rome", "Oslo"), ("Oslo", "Riga")):
        await world.do(correct={"id": old, "replacement": {"id": new, "text": f"Ana lives in {new}."}})
    await world.do(retract={"id": "Oslo"})
    assert await live(world) == ["Riga"]
    await world.do(retract={"id": "Riga"})
    assert await live(world) == ["Rome"]


async def test_a_replacement_is_undone_after_a_revert(world, home):
    await world.add_all([home("Rome"), home("Oslo")])
    revision = await world.memory.history.head("acme")
    await world.do(retract={"id": "Oslo"})
    await world.do(revert={"revision": revision})
    assert await live(world) == ["Oslo"]
    await world.do(retract={"id": "Oslo"})
    assert await live(world) == ["Rome"]


async def test_triples_that_the_present_team_cannot_check_come_back_flagged(world):
    await world.add_all([record(city, f"In {city}.", facts=[fact(f"ana livesIn {city}")]) for city in ("Rome", "Oslo")])
    world.team = Team.from_files("other", {})
    await world.do(retract={"id": "Oslo"})
    assert (await world.status("Rome"), (await world.get("Rome")).standing.flagged) == ("active", True)
