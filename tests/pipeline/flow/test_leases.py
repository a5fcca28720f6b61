"""Steps that change hands."""

import asyncio
import signal
import sys
import time

import pytest

from tests.pipeline.flow.by_hand import accept, execute, expire_leases, says, status, up_to
from tests.support.deployment import until
from tests.support.samples import question
from veche_consumers.embedded import Runner
from veche_pipeline.database.eviction import evict_frozen
from veche_pipeline.flow.stepping import MOST_ATTEMPTS
from veche_pipeline.ledger.lease import Lease, Overtaken
from veche_pipeline.ledger.steps import NoLease, Steps
from veche_pipeline.ledger.tasks import freeze
from veche_pipeline.roles.performing import ROLES
from veche_schemas.errors import Failure
from veche_schemas.v1.envelope_pb2 import Outcome
from veche_schemas.v1.error_pb2 import ERROR_CODE_DEADLINE

# Locks a row in a batch whose replies are too large for the socket, and stops before reading them.
FREEZER = """
import asyncio, os, signal, sys
from veche_pipeline.database.pool import connect

async def main():
    async with connect(sys.argv[1]) as pool:
        statement = "SELECT repeat('x', $1), pg_sleep(0.2) FROM tasks FOR UPDATE"
        await pool.fetchmany(statement, [(1,)])
        asyncio.get_running_loop().call_later(0.1, os.kill, os.getpid(), signal.SIGSTOP)
        await pool.fetchmany(statement, [(30_000_000,)] * 3)

asyncio.run(main())
"""


async def test_a_successor_reads_the_journal_and_the_overtaken_store_nothing(runtime):
    (envelope,) = await up_to(runtime, "specialist", question())
    successor = Steps(runtime.pool, lease_seconds=60)
    frozen = await runtime.steps.lease(envelope)
    await frozen.once("call", lambda: says(b"first"))
    taken = None

    async def overtaken_meanwhile():
        nonlocal taken
        assert await successor.lease(envelope) is NoLease.BUSY
        await expire_leases(runtime)
        taken = await successor.lease(envelope)
        return b"late"

    await frozen.once("next", overtaken_meanwhile)
    with pytest.raises(Overtaken):
        await frozen.once("third", pytest.fail)
    with pytest.raises(Overtaken):
        await runtime.steps.finish(frozen, Outcome(consulted=["late"]), freeze(None), runtime.clock())

    assert (taken.attempt, await taken.once("call", pytest.fail)) == (2, b"first")
    await taken.once("next", lambda: says(b"successor"))
    await successor.finish(taken, Outcome(envelopes=[envelope]), freeze(None), runtime.clock())
    step = (await runtime.tasks.trace("acme", "t1")).steps[-1]
    assert (step.outcome, step.journal) == (Outcome(envelopes=[envelope]), {"call": b"first", "next": b"successor"})


async def test_a_lease_that_ran_out_goes_on_unless_another_took_the_step(runtime):
    (envelope,) = await up_to(runtime, "specialist", question())
    slow, other = await runtime.steps.lease(envelope), Steps(runtime.pool, lease_seconds=60)
    slow.good_until = 0
    await expire_leases(runtime)
    assert await slow.is_held()
    assert await other.lease(envelope) is NoLease.BUSY

    slow.good_until = 0
    await expire_leases(runtime)
    assert await runtime.steps.lease(envelope) is NoLease.BUSY, "a worker takes no step from itself"
    await other.lease(envelope)
    assert not await slow.is_held()


async def test_no_call_goes_out_on_the_last_of_a_lease(runtime):
    (envelope,) = await up_to(runtime, "specialist", question())
    starved = await Steps(runtime.pool, lease_seconds=600).lease(envelope)
    starved.good_until = time.monotonic() + 100
    await expire_leases(runtime)
    assert await starved.is_held()
    assert await runtime.steps.lease(envelope) is NoLease.BUSY


async def test_a_step_that_keeps_killing_its_workers_fails_its_task(runtime):
    (envelope,) = await up_to(runtime, "specialist", question())
    for _ in range(MOST_ATTEMPTS):
        assert isinstance(await Steps(runtime.pool, lease_seconds=60).lease(envelope), Lease)
        await expire_leases(runtime)
    dispatch = await runtime.stepper.advance(envelope)
    assert (status(dispatch), "never finished" in dispatch.fault) == ("failed", True)


async def test_each_further_holder_gets_more_grace(runtime):
    (envelope,) = await up_to(runtime, "specialist", question())
    outcomes = []
    for overdue_seconds in (0, 1, 1, 61):
        await runtime.pool.execute("UPDATE steps SET lease_until = now() - make_interval(secs => $1)", overdue_seconds)
        outcomes.append(isinstance(await Steps(runtime.pool, lease_seconds=60).lease(envelope), Lease))
    assert outcomes == [True, True, False, True]


async def test_a_lease_ends_with_its_task(runtime):
    (envelope,) = await up_to(runtime, "specialist", question(user="ana"))
    lease = await runtime.steps.lease(envelope)
    await execute(runtime, erase={"user": "ana"})
    await lease.renew()
    assert not await lease.is_held()


async def test_the_lesson_is_that_of_the_worker_who_ended_the_task(runtime, monkeypatch):
    (envelope,) = await up_to(runtime, "synthesis", question(type="a"))

    async def overtaken_and_out_of_time(_):
        await expire_leases(runtime)
        await Steps(runtime.pool, lease_seconds=60).lease(envelope)
        await expire_leases(runtime)
        monkeypatch.undo()
        raise Failure(ERROR_CODE_DEADLINE, "Out of time.")

    monkeypatch.setitem(ROLES, "synthesis", overtaken_and_out_of_time)
    assert status(await runtime.stepper.advance(envelope)) == "answered"
    assert await runtime.pool.fetchval("SELECT passed FROM lessons")


async def test_a_failed_writeback_is_a_dead_letter_on_every_delivery(runtime, monkeypatch):
    async def refused(_):
        raise Failure(ERROR_CODE_DEADLINE, "Refused.")

    (good,), (bad,) = [await up_to(runtime, "writeback", question(name)) for name in ("good", "bad")]
    assert [(await runtime.stepper.advance(good)).fault for _delivery in range(2)] == ["", ""]
    monkeypatch.setitem(ROLES, "writeback", refused)
    assert [(await runtime.stepper.advance(bad)).fault for _delivery in range(2)] == ["Refused.", "Refused."]


async def test_a_writeback_that_failed_under_the_first_release_can_be_run_again(runtime):
    (envelope,) = await up_to(runtime, "writeback", question())
    await runtime.stepper.advance(envelope)
    await runtime.pool.execute("UPDATE steps SET outcome = '' WHERE role = 'writeback'")
    assert (await runtime.stepper.advance(envelope)).fault == "The writeback failed."
    for reruns in (True, False):
        await runtime.tasks.reopen_writeback(envelope.tenant, envelope.task_id)
        again = await runtime.stepper.advance(envelope)
        assert (again.fault, again.resumed) == ("", not reruns)


async def test_an_embedded_run_finishes_the_task_of_another_that_ran_ahead_and_died(runtime, monkeypatch):
    (first,) = await up_to(runtime, "specialist", question())
    behind = await accept(runtime, question())
    await runtime.stepper.advance(*(await runtime.stepper.advance(first)).envelopes)

    async def accepted_before_that(*_, **__):
        return behind

    monkeypatch.setattr(type(runtime.acceptor), "accept", accepted_before_that)
    assert "six" in (await Runner(runtime).answer(question())).answer
    assert await runtime.pool.fetchval("SELECT count(*) FROM memories") == 1


async def test_a_process_frozen_in_mid_batch_loses_its_locks(runtime, dsn):
    (envelope,) = await up_to(runtime, "specialist", question())
    frozen = await asyncio.create_subprocess_exec(sys.executable, "-c", FREEZER, dsn)
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = $1"
    try:
        await until(lambda: runtime.pool.fetchval(waiting, "ClientWrite"))
        step = asyncio.create_task(runtime.stepper.advance(envelope))
        await until(lambda: runtime.pool.fetchval(waiting, "transactionid"))
        await evict_frozen(runtime.pool, after_seconds=0)
        assert (await asyncio.wait_for(step, 5)).envelopes
    finally:
        frozen.send_signal(signal.SIGKILL)
        await frozen.wait()
