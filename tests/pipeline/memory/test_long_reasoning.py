"""Long reasoning takes turns with other work, and gives the verdicts that it would give alone."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from tests.pipeline.memory.world import fact, record
from veche_ontology.decision import Overlay
from veche_schemas.errors import Failure
from veche_schemas.json_form import from_dict
from veche_schemas.v1.memory_pb2 import SENSITIVITY_PUBLIC
from veche_schemas.v1.task_pb2 import Task

# Every way of choosing four of the customers is tried, and none fits.
EXPLOSIVE = 'Customer(?a) ^ Customer(?b) ^ Customer(?c) ^ Customer(?d) ^ swrlb:stringConcat("x", ?a, ?b, ?c, ?d)'


def customers(count, name="c"):
    return [fact(f"{name}{number} a Customer") for number in range(count)]


async def add_customers(world, count, name="c", **fields):
    records = [
        record(f"{name}{number}", f"{name}{number} is a customer.", facts=[each], **fields)
        for number, each in enumerate(customers(count, name))
    ]
    await world.add_all(records)


@asynccontextmanager
async def long_task(world, tenant="acme"):
    """It has begun to reason on entry, and has ended on exit."""
    task = from_dict({"tenant": tenant, "facts": customers(60), "ask": [EXPLOSIVE]}, Task)
    await world.truth("Vip(ana)", tenant=tenant)
    deciding = asyncio.create_task(world.memory.reader.decide(task, team=world.team))
    await world.truth("Vip(ana)", tenant="bystander")
    yield deciding
    await asyncio.gather(deciding, return_exceptions=True)


@pytest.mark.parametrize("has_memories", [False, True])
async def test_another_tenant_is_answered_during_an_explosive_ask(world, has_memories):
    if has_memories:
        await add_customers(world, 3)
    async with long_task(world) as deciding:
        for _ in range(3):
            assert await world.truth("Welcome(bo)", tenant="other", facts=[fact("bo a Customer")]) == "true"
            assert await world.truth("Customer(c7)", tenant="other") == "unknown"
        assert not deciding.done()
    with pytest.raises(Failure, match="limit"):
        deciding.result()


async def test_a_task_that_waits_its_turn_reads_the_revision_that_it_names(world):
    await world.add("vip", "Ana is a VIP.", facts=[fact("ana a Vip")])
    asking = Task(tenant="acme", ask=["Favoured(ana)"])
    async with long_task(world) as deciding:
        before = asyncio.create_task(world.memory.reader.decide(asking, team=world.team))
        await world.truth("Vip(ana)", tenant="bystander")
        await world.do(retract={"id": "vip"})
        assert not deciding.done()
        after = await world.memory.reader.decide(asking, team=world.team)
    assert [(each.revision, [*each.memory_ids]) for each in (await before, after)] == [(1, ["vip"]), (2, [])]


async def test_a_cancelled_task_leaves_nothing_behind(world):
    await world.add("vip", "Ana is a VIP.", facts=[fact("ana a Vip")])
    async with long_task(world) as deciding:
        deciding.cancel()
        assert [await world.truth(ask) for ask in ("Customer(c7)", "Favoured(ana)")] == ["unknown", "true"]


async def test_a_reader_never_sees_half_of_a_long_change(world, other):
    await add_customers(world, 700)
    truths = await asyncio.gather(*(other.truth(f"Welcome(c{number})") for number in (0, 350, 699)))
    assert truths == ["true"] * 3


async def test_a_large_project_is_not_added_anew_for_each_task(world, monkeypatch):
    await add_customers(world, 250, project="shop")
    await add_customers(world, 1, "secret", project="shop", sensitivity="restricted")
    monkeypatch.delattr(Overlay, "recall")
    assert [await world.truth("Welcome(c7)", project=each) for each in ("shop", "lab")] == ["true", "unknown"]
    assert await world.truth("Customer(secret0)", project="shop") == "unknown"
    assert await world.truth("Customer(c7)", project="shop", options={"clearance": SENSITIVITY_PUBLIC}) == "unknown"


async def test_a_large_project_follows_its_own_changes_and_its_tenant_s(world):
    await add_customers(world, 250, project="shop")

    async def is_welcome(name):
        return await world.truth(f"Welcome({name})", project="shop") == "true"

    assert await is_welcome("c7")
    await world.add("block", "C7 is blocked.", facts=[fact("c7 a Blocked")])
    assert not await is_welcome("c7")
    await world.do(retract={"id": "block"})
    await world.do(retract={"id": "c8"})
    assert [await is_welcome(name) for name in ("c7", "c8")] == [True, False]
    await world.do(erase={"memory_id": "c9"})
    assert not await is_welcome("c9")
