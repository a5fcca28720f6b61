from tests.pipeline.memory.world import dump, fact, record, team_with
from veche_schemas.v1.task_pb2 import Task

EPISODE = {"kind": "episode", "source": "model", "key": "ticket"}


async def later(world, days):
    world.clock.advance(days=days)
    await world.memory.maintenance.run(world.team, audit=False)


async def precedents(world, **task):
    found = await world.memory.reader.precedents(Task(tenant="acme", type="ticket", **task), team=world.team)
    return [memory.id for memory in found]


async def test_confidence_decays_until_review_except_for_constraints_and_confirmed_memories(world):
    await world.add("fact", "The depot opens at six.")
    await world.add("confirmed", "The depot closes at noon.")
    await world.add("rule", "Never delete uploads.", kind="constraint")
    await world.add("event", "The depot flooded.", kind="episode")
    await later(world, 1000)
    await world.add("again", "The depot closes at noon.")
    await later(world, 1000)
    statuses = [await world.status(id_) for id_ in ("fact", "confirmed", "rule", "event")]
    assert statuses == ["pending", "active", "active", "archived"]


async def test_a_triple_that_has_decayed_is_flagged_and_keeps_binding(world):
    await world.add("block", "Ana is blocked.", facts=[fact("ana a Blocked")])
    await later(world, 5000)
    assert [memory.id for memory in await world.memory.history.to_review("acme")] == ["block"]
    assert await world.truth("Blocked(ana)") == "true"
    await world.do(approve={"id": "block"})
    await later(world, 1)
    assert await world.memory.history.to_review("acme") == []


async def test_retention_deletes_by_kind_and_only_what_is_no_longer_active(world):
    world.team = team_with(retention_days={"fact": 30})
    for kind in ("fact", "preference"):
        await world.add_all([record(f"{kind}-{age}", f"{age} {kind}.", key=kind, kind=kind) for age in ("Old", "New")])
    await later(world, 29)
    assert b"Old fact" in await dump(world.pool)
    await later(world, 2)
    stored = await dump(world.pool)
    assert [text in stored for text in (b"Old fact", b"New fact", b"Old preference")] == [False, True, True]


async def test_task_episodes_inform_planning_and_never_enter_a_context(world):
    await world.add("policy", "Refunds take ten days.")
    await world.add_all([record(f"e{n}", f"Refunds, task {n}.", task_id=f"t{n}", **EPISODE) for n in range(5)])
    await world.add("own", "Refunds.", task_id="t", user="ana", derived_from=["policy"], **EPISODE)
    context = await world.context("Refunds?", user="ana")
    assert [candidate.id for candidate in (*context.included, *context.excluded)] == ["policy"]
    assert (await precedents(world), await precedents(world, user="ana")) == (["e4", "e3", "e2"], ["own"])
    await world.do(retract={"id": "policy"})
    assert await precedents(world, user="ana") == []


async def test_repeated_episodes_are_consolidated_and_old_ones_deleted(world):
    await world.add_all([record(f"e{n}", "Asked about refunds.", task_id=f"t{n}", **EPISODE) for n in range(4)])
    await later(world, 2)
    assert await precedents(world) == ["e3"]
    assert (await world.get("e3")).standing.repeats == 3
    await later(world, 90)
    assert b"Asked about refunds" not in await dump(world.pool)
    assert await world.memory.history.latest_changes("acme", 10) == []
