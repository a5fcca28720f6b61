"""A memory that loses one triple keeps its others, and the later value decides at once."""

import itertools

import pytest

from tests.pipeline.memory.world import fact, record

FILE = record("file", "Ana lives in Rome, and is blocked.", facts=[fact("ana livesIn Rome"), fact("ana a Blocked")])


def move(city, **fields):
    return record(city, f"Ana lives in {city}.", facts=[fact(f"ana livesIn {city}")], **fields)


async def known(world):
    """The cities in which the rules put Ana, whether they know her to be blocked, and the texts that tasks get."""
    cities = [city for city in ("Rome", "Oslo", "Riga") if await world.truth(f"livesIn(ana, {city})") == "true"]
    return cities, await world.truth("Blocked(ana)") == "true", await world.selected("Where does Ana live?")


@pytest.mark.parametrize("order", [*itertools.permutations(range(3))], ids=str)
async def test_the_latest_value_and_the_untouched_triple_hold_in_whatever_order_they_come(world, order):
    dated = record("file", FILE.text, observed_at="2023-01-01")
    dated.facts.extend(FILE.facts)
    records = [dated, move("Oslo", observed_at="2024-01-01"), move("Riga", observed_at="2025-01-01")]
    await world.add_all([records[at] for at in order])
    assert await known(world) == (["Riga"], True, ["Riga"])
    await world.do(retract={"id": "Riga"})
    assert await known(world) == (["Oslo"], True, ["Oslo"])
    await world.do(retract={"id": "Oslo"})
    assert await known(world) == (["Rome"], True, ["file"])


async def test_what_derives_from_its_text_goes_and_comes_back_with_the_triple(world):
    await world.add_all([FILE, record("sun", "It is sunny there.", derived_from=["file"])])
    (receipt,) = await world.add_all([move("Oslo")])
    assert "some triples of `file`" in receipt.reason
    assert await world.status("sun") == "superseded"
    await world.do(retract={"id": "Oslo"})
    assert await world.status("sun") == "active"


async def test_a_wrong_value_between_two_others_brings_nothing_back(world):
    await world.add_all([FILE, move("Oslo"), move("Riga")])
    await world.do(retract={"id": "Riga", "outdated": True})
    await world.do(retract={"id": "Oslo"})
    assert await known(world) == ([], True, [])


async def test_the_first_record_sent_anew_is_no_mere_repeat(world):
    again = record("again", FILE.text)
    again.facts.extend(FILE.facts)
    await world.add_all([FILE, move("Oslo"), again])
    assert await known(world) == (["Rome"], True, ["again"])
    assert await world.status("file") == "superseded"


async def test_a_revert_brings_the_triple_back(world):
    await world.add_all([FILE])
    revision = await world.memory.history.head("acme")
    await world.add_all([move("Oslo")])
    await world.do(revert={"revision": revision})
    assert await known(world) == (["Rome"], True, ["file"])


async def test_a_record_that_leaves_nothing_of_it_replaces_it_whole(world):
    await world.add_all([FILE])
    await world.add("whole", "Blocked, in Oslo.", facts=[fact("ana livesIn Oslo"), fact("ana a Blocked")])
    assert await world.status("file") == "superseded"
