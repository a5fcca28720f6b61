"""While an erasure holds its tenant, the other tenants' work goes on."""

import asyncio
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest

from tests.pipeline.flow.by_hand import admit, status, swept, up_to, waits
from tests.pipeline.memory.world import dump
from tests.support.claims import QUESTION, claim, claims_team, verdict
from tests.support.office import open_office
from tests.support.samples import question, task, ticket
from veche_consumers.embedded import Runner
from veche_pipeline.flow.arrival import Arrival
from veche_pipeline.ledger.erasure import hold_tasks, is_any_erasing
from veche_pipeline.memory.erasure.removal import erase
from veche_pipeline.teams.team import load_team
from veche_schemas.v1.memory_command_pb2 import Erase
from veche_schemas.v1.memory_pb2 import KIND_FACT, MEMORY_STATUS_ACTIVE, SOURCE_OPERATOR, Memory
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED, STATUS_ERASED
from veche_schemas.v1.task_command_pb2 import TaskCommand

MORE_THAN_CONNECTIONS = range(12)


@pytest.fixture
async def office(dsn, tmp_path):
    async with open_office(dsn, tmp_path, load_team("support")) as office:
        yield office


@asynccontextmanager
async def erasing(office, **target):
    office.clock.advance(seconds=1)
    async with office.runtime.memory.log.edit("acme") as edit:
        await erase(edit, "acme", Erase(**target), actor="test", requested_at=office.clock())
        office.clock.advance(seconds=1)
        yield


async def held_up(office, calls):
    """Starts acme's calls, and sees them wait while another tenant does all kinds of work."""
    own = [*map(asyncio.create_task, calls)]
    await asyncio.wait(own, timeout=0.5)
    await asyncio.wait_for(work_for_globex(office), 20)
    assert not any(each.done() for each in own)
    return asyncio.gather(*own)


async def work_for_globex(office):
    first = await office.answer(question(tenant="globex"))
    assert "six" in first.answer
    assert await office.answer(question(tenant="globex")) == first
    assert waits(await admit(office.runtime, question("later", tenant="globex", after=["some-command"])))
    assert (await write(office, "globex", "m")).status == MEMORY_STATUS_ACTIVE


async def write(office, tenant, id_):
    memory = Memory(tenant=tenant, id=id_, text=f"Gate {id_} is open.", kind=KIND_FACT, source=SOURCE_OPERATOR)
    team = await office.runtime.teams.current()
    (receipt,) = await office.runtime.memory.writer.add([memory], team=team, sent_at=office.clock())
    return receipt


async def test_new_tasks_wait_apart(office):
    async with erasing(office, user="ana"):
        results = await held_up(office, [office.answer(ticket(f"t{n}")) for n in MORE_THAN_CONNECTIONS])
    assert {result.status for result in await results} == {STATUS_ANSWERED}


async def test_tasks_that_cannot_start_yet_wait_apart(office):
    async with erasing(office, user="ana"):
        admitted = await held_up(office, [admit(office.runtime, question(after=["some-command"]))])
    assert all(map(waits, await admitted))


async def test_running_tasks_wait_apart_and_the_erased_one_goes_no_further(office):
    runtime, users = office.runtime, ("ana", "bo")
    steps = [(await up_to(runtime, "specialist", question(user, user=user, route="single")))[0] for user in users]
    async with erasing(office, user="ana"):
        advanced = await held_up(office, map(runtime.stepper.advance, steps))
    for dispatch in await advanced:
        await Runner(runtime).carry(dispatch)
    results = [await runtime.tasks.result("acme", user) for user in users]
    assert [result.status for result in results] == [STATUS_ERASED, STATUS_ANSWERED]


@pytest.mark.parametrize("role", ["specialist", "synthesis"])
async def test_a_step_that_had_begun_waits_apart(office, role, monkeypatch):
    runtime = office.runtime
    (envelope,) = await up_to(runtime, role, question(route="team"))
    leases, lease = {"acme": await runtime.steps.lease(envelope)}, runtime.steps.lease

    async def leased_earlier(wanted):
        return leases.pop(wanted.tenant, None) or await lease(wanted)

    monkeypatch.setattr(runtime.steps, "lease", leased_earlier)
    async with erasing(office, user="ana"):
        advanced = await held_up(office, [runtime.stepper.advance(envelope)])
    await Runner(runtime).carry(*await advanced)
    assert "six" in (await runtime.tasks.result("acme", "t1")).answer


async def test_followers_wait_apart(office):
    for n in MORE_THAN_CONNECTIONS:
        await admit(office.runtime, question(f"case{n}"))
    office.clock.advance(hours=1)
    await office.runtime.sweeper.watch(lambda _: asyncio.sleep(0))
    followers = [task(id=f"f{n}", follows=f"case{n}") for n in MORE_THAN_CONNECTIONS]
    async with erasing(office, user="ana"):
        admitted = await held_up(office, [admit(office.runtime, each) for each in followers])
    assert all(dispatch.envelopes or status(dispatch) == "answered" for dispatch in await admitted)


async def test_memories_and_commands_wait_apart(office):
    writes = [write(office, "acme", f"m{n}") for n in MORE_THAN_CONNECTIONS]
    commands = [office.command(erase={"user": f"u{n}"}) for n in MORE_THAN_CONNECTIONS]
    async with erasing(office, user="ana"):
        done = await held_up(office, [*writes, *commands])
    assert {receipt.status for receipt in (await done)[: len(writes)]} == {MEMORY_STATUS_ACTIVE}


@pytest.mark.parametrize("action", [{"feedback": {"correct": False}}, {"cancel": {}}], ids=str)
async def test_commands_about_the_tasks_being_erased_wait_apart(office, action):
    await asyncio.gather(*(office.answer(ticket(f"t{n}", user="ana")) for n in MORE_THAN_CONNECTIONS))
    commands = [TaskCommand(tenant="acme", task_id=f"t{n}", **action) for n in MORE_THAN_CONNECTIONS]
    async with erasing(office, user="ana"):
        done = await held_up(office, [office.runtime.commands.execute(each, actor="Quentin") for each in commands])
    await done
    assert b"Quentin" not in await dump(office.runtime.pool)


async def test_a_task_that_read_what_is_being_erased_is_answered_without_it(office):
    await office.remember("old", "The depot opens at quarter past five.")
    async with erasing(office, memory_id="old"):
        results = await held_up(office, [office.answer(question())])
    (result,) = await results
    assert result.status == STATUS_ANSWERED
    assert b"quarter past" not in await dump(office.runtime.pool)


async def test_an_edit_of_several_tenants_keeps_none_locked_while_it_waits(office):
    async def revisions(edit):
        return sorted(edit.revisions)

    async with erasing(office, user="ana"):
        edited = await held_up(office, [office.runtime.memory.log.edit_together({"abc", "acme"}, revisions)])
        assert (await asyncio.wait_for(write(office, "abc", "m"), 20)).status == MEMORY_STATUS_ACTIVE
    assert await edited == [["abc", "acme"]]


async def test_only_an_erasure_under_way_shows_as_one(office):
    pool = office.runtime.pool
    async with erasing(office, user="ana"):
        assert await is_any_erasing(pool)
    assert not any(await asyncio.gather(*(is_any_erasing(pool) for _ in range(100))))


async def test_the_outbox_does_not_wait(office):
    outbox = office.runtime.memory.outbox
    await write(office, "acme", "m")
    async with erasing(office, user="ana"):
        await asyncio.wait_for(outbox.published(await outbox.unpublished()), 20)
        assert not (await outbox.unpublished()).events


async def test_the_sweeper_leaves_a_task_that_an_erasure_has_just_taken(office):
    await admit(office.runtime, question(user="ana"))
    office.clock.advance(seconds=125)
    taken, locked = asyncio.Event(), asyncio.Event()

    async def publish(_):
        taken.set()
        await locked.wait()

    sweep = asyncio.create_task(office.runtime.sweeper.watch(publish))
    await asyncio.wait_for(taken.wait(), 20)
    async with erasing(office, user="ana"):
        locked.set()
        await asyncio.wait_for(sweep, 20)
    assert [*map(status, await swept(office.runtime))] == ["erased"]


async def test_a_decision_that_leaves_facts_waits_for_the_last_lock_of_an_erasure(dsn, tmp_path):
    async with open_office(dsn, tmp_path, claims_team(), with_model=False) as office:
        async with office.runtime.pool.acquire() as connection, connection.transaction():
            await hold_tasks(connection, "acme")
            decided = asyncio.create_task(office.answer(claim("c", "I-1")))
            await asyncio.wait([decided], timeout=1)
        assert verdict(await decided) == "pay"


async def test_a_task_sent_between_an_erasures_request_and_its_start_is_remembered(dsn, tmp_path):
    async with open_office(dsn, tmp_path, claims_team(), with_model=False) as office:
        requested_at = office.clock()
        office.clock.advance(seconds=10)
        async with office.runtime.memory.log.edit("acme") as edit:
            await erase(edit, "acme", Erase(user="ana"), actor="test", requested_at=requested_at)
        for id_, seconds in (("before", -1), ("between", 1)):
            arrival = Arrival(claim(id_, "I-1", user="ana", **QUESTION), requested_at + timedelta(seconds=seconds))
            await Runner(office.runtime).carry(await office.runtime.acceptor.accept(arrival))
        assert verdict(await office.runtime.tasks.result("acme", "between")) == "pay"
        left = await office.runtime.pool.fetch("SELECT DISTINCT task_id, task_episode FROM memories")
        assert sorted(map(tuple, left)) == [("between", False), ("between", True)]
