"""An erasure takes a memory's earlier values, and nothing that was about something else."""

import pytest

from tests.pipeline.memory.world import dump, fact, record
from veche_pipeline.access.targets import check_targets
from veche_pipeline.core.callers import Caller, Forbidden
from veche_schemas.v1.memory_command_pb2 import MemoryCommand


def home(city, **fields):
    return record(city, f"Ana lives in {city}.", **{"user": "ana", "key": "home"} | fields)


async def left(world):
    return {memory.id async for memory in world.memory.history.memories("acme")}


async def test_every_earlier_value_of_the_key_goes_however_it_ended(world):
    await world.add_all([home("Riga"), home("Bern"), record("near", "Near the Alps.", derived_from=["Bern"])])
    await world.do(retract={"id": "Bern", "outdated": True})
    await world.add_all([home("Graz"), home("Oslo"), home("Kyiv", observed_at="2020-01-01")])
    await world.add_all([home("Lima", user="bo"), home("Pune", key="Home"), home("Baku", certainty=0.1)])
    assert (await world.do(erase={"memory_id": "Oslo"})).erasure.memories == 6
    assert await left(world) == {"Lima", "Pune", "Baku"}
    stored = await dump(world.pool)
    assert b"in Lima" in stored
    assert not [text for text in (b"in Riga", b"in Bern", b"Alps", b"in Graz", b"in Kyiv") if text in stored]


async def test_later_values_stay(world):
    await world.add_all([home(city) for city in ("Riga", "Bern", "Graz", "Oslo")])
    await world.do(erase={"memory_id": "Bern"})
    assert await left(world) == {"Graz", "Oslo"}


@pytest.mark.parametrize("slip", [{}, {"source": "user"}, {"certainty": 0.1}])
async def test_a_slip_or_a_claim_that_never_won_goes_alone(world, slip):
    await world.add_all([home("Riga"), home("Bern"), home("Oslo", **slip)])
    if not slip:
        await world.do(retract={"id": "Oslo"})
    await world.do(erase={"memory_id": "Oslo"})
    assert await left(world) == {"Riga", "Bern"}


async def test_values_that_were_replaced_through_their_triples_go_unless_they_said_more(world):
    def moved(city, *more):
        return home(city, key="", facts=[fact(f"ana livesIn {city}"), *more])

    await world.add_all([moved("Riga", fact("bo a Vip")), moved("Bern")])
    await world.do(approve={"id": "Bern"})
    await world.add_all([moved("Graz"), moved("Oslo")])
    await world.do(erase={"memory_id": "Oslo"})
    assert await left(world) == {"Riga"}


async def test_a_user_cannot_reach_an_operator_s_memory_by_reusing_its_key(world):
    await world.add_all([home("Riga", expires_at="2020-01-01"), home("Oslo", source="user")])
    with pytest.raises(Forbidden):
        await check_targets(world.pool, Caller("acme", user="ana"), MemoryCommand(erase={"memory_id": "Oslo"}))
