"""A task that cannot start yet is stored, and keeps every guarantee of one that runs."""

import asyncio

import pytest

from tests.pipeline.flow.by_hand import admit, execute, result_of, started, status, swept, waits
from tests.pipeline.memory.world import dump
from tests.support.samples import question, task, ticket
from veche_consumers.api.transports import EmbeddedTransport
from veche_consumers.embedded import Runner
from veche_consumers.runtime import open_runtime
from veche_consumers.settings import Settings
from veche_pipeline.core.fair_semaphore import FairSemaphore, current_tenant
from veche_pipeline.flow.arrival import Arrival
from veche_pipeline.ledger.waiting import Need
from veche_schemas.enums import short_name
from veche_schemas.v1.return_address_pb2 import ReturnAddress


def opened(dsn, tmp_path, clock):
    return open_runtime(Settings(postgres=dsn, data=tmp_path, team="support", open_tasks=2), clock=clock)


@pytest.fixture
async def full(dsn, tmp_path, clock):
    """A runtime in which acme's questions take up all the room."""
    async with opened(dsn, tmp_path, clock) as runtime:
        running = [await admit(runtime, question(f"running{n}")) for n in range(2)]

        async def make_room():
            await asyncio.gather(*map(Runner(runtime).carry, running))

        yield runtime, make_room


async def test_a_backlog_starts_in_order_and_uses_up_no_time_limit(full, clock):
    runtime, make_room = full
    for n in range(3):
        assert waits(await admit(runtime, question(f"t{n}")))
    assert await started(runtime) == {}
    await make_room()
    clock.advance(hours=2)
    begun = await started(runtime)
    assert sorted(begun) == ["t0", "t1"]
    await Runner(runtime).carry(begun["t0"])
    assert "six" in (await runtime.tasks.result("acme", "t0")).answer


async def test_a_backlog_holds_up_neither_rules_tasks_nor_another_tenant(full):
    runtime, _ = full
    assert waits(await admit(runtime, question()))
    assert status(await admit(runtime, ticket("rules"))) == "answered"
    await admit(runtime, question(tenant="globex"))
    await started(runtime)
    assert not (await runtime.tasks.find("globex", "t1")).waits
    assert (await runtime.tasks.find("acme", "t1")).waits


async def test_a_large_task_takes_more_room(runtime):
    await admit(runtime, question(documents=[{"text": "Words. " * 20_000}]))
    assert (await runtime.waiting.loads())["acme", Need.ROLES].running == 5


async def test_a_waiting_task_is_stored_once_and_its_id_is_taken(full):
    runtime, make_room = full
    assert [waits(await admit(runtime, question())) for _ in range(2)] == [True, True]
    for other in question(question="Where is parking?"), ticket():
        assert short_name(result_of(await admit(runtime, other)).error, "code") == "id_reused"
    await make_room()
    assert [*await started(runtime)] == ["t1"]
    assert await started(runtime) == {}


async def test_a_mistake_is_rejected_at_once_and_a_secret_is_never_stored(full):
    runtime, make_room = full
    assert status(await admit(runtime, question(ask=["prioritty(t, ?p)"]))) == "invalid"
    sent = question(documents=[{"text": "The depot opens at six. The password is hunter2-Xq9!"}])
    assert waits(await admit(runtime, sent))
    assert b"hunter2" not in await runtime.pool.fetchval("SELECT brief FROM tasks WHERE id = 't1'")
    await make_room()
    await Runner(runtime).carry((await started(runtime))["t1"])
    assert status(await admit(runtime, sent)) == "answered"


async def test_erasure_reaches_a_waiting_task(full):
    runtime, make_room = full
    await admit(runtime, question(user="ana"))
    await execute(runtime, erase={"user": "ana"})
    await make_room()
    assert await started(runtime) == {}
    assert [*map(status, await swept(runtime))] == ["erased"]


@pytest.mark.parametrize("make", [question, ticket])
async def test_a_copy_from_after_an_erasure_does_not_pass_the_one_from_before(runtime, clock, monkeypatch, make):
    accept, outages = runtime.tasks.accept, [0.2]

    async def held_up_once(*arguments, **options):
        await asyncio.sleep(outages.pop() if outages else 0)
        return await accept(*arguments, **options)

    monkeypatch.setattr(runtime.tasks, "accept", held_up_once)
    sent, before = make("t1", user="ana"), clock()
    await execute(runtime, erase={"user": "ana"})
    clock.advance(seconds=1)
    await runtime.starter.look()
    copies = await asyncio.gather(*(runtime.admitter.admit(Arrival(sent, when)) for when in (before, clock())))
    assert (await runtime.tasks.find("acme", "t1")).digest is None
    assert [*map(status, copies)] == ["erased"] * 2


async def test_an_event_that_is_erased_while_it_waits_is_answered_on_its_inputs_topic(full):
    runtime, _ = full
    address = ReturnAddress(topic="claims.decided", input="claims")
    assert waits(await runtime.admitter.admit(Arrival(question(user="ana"), runtime.clock(), address=address)))
    await execute(runtime, erase={"user": "ana"})
    assert [(status(each), each.reply_topic) for each in await swept(runtime)] == [("erased", "claims.decided")]


async def sent_by(runtime, sender, sent):
    address = ReturnAddress(headers=[{"name": "correlation-id", "value": sender}])
    return await runtime.admitter.admit(Arrival(sent, runtime.clock(), address=address))


def replies(dispatches):
    return sorted((b"".join(each.value for each in one.return_address.headers), status(one)) for one in dispatches)


async def test_a_second_sender_of_a_waiting_task_is_answered_once_when_it_ends(full):
    runtime, make_room = full
    for sender in b"first", b"second", b"second", b"first":
        assert waits(await sent_by(runtime, sender, question()))
    await make_room()
    begun = await started(runtime)
    assert await swept(runtime) == []
    await Runner(runtime).carry(begun["t1"])
    assert replies(await swept(runtime)) == [(b"second", "answered")]
    runtime.clock.advance(hours=1)
    assert await swept(runtime) == []


@pytest.mark.parametrize("sent", [question, ticket])
async def test_both_senders_are_answered_if_the_second_comes_as_the_task_is_free_to_start(runtime, sent):
    task = sent(after=["consent"])
    assert waits(await sent_by(runtime, b"first", task))
    await execute(runtime, consent={"user": "ana", "remember": True})
    published = [await sent_by(runtime, b"second", task), *(await started(runtime)).values()]
    for dispatch in published:
        published += [await runtime.stepper.advance(envelope) for envelope in dispatch.envelopes]
    results = [dispatch for dispatch in (*published, *await swept(runtime)) if dispatch.result]
    assert set(replies(results)) == {(b"first", "answered"), (b"second", "answered")}


async def test_a_waiting_task_that_the_command_line_runs_is_still_answered_at_its_senders_address(full):
    runtime, make_room = full
    assert waits(await sent_by(runtime, b"first", question()))
    assert "six" in (await Runner(runtime).answer(question())).answer
    await make_room()
    assert replies((await started(runtime)).values()) == [(b"first", "answered")]


async def test_a_second_sender_hears_that_the_task_was_rejected_as_it_started(runtime):
    published = []

    async def publish(dispatch):
        published.append(dispatch)

    for sender in b"first", b"second":
        assert waits(await sent_by(runtime, sender, question(follows="misspelt")))
    runtime.clock.advance(seconds=301)
    await runtime.starter.start_some(publish, published.append)
    await runtime.starter.finish(60)
    assert replies([*published, *await swept(runtime)]) == [(b"first", "invalid"), (b"second", "invalid")]


async def test_erasure_takes_a_second_senders_headers_with_the_task(full):
    runtime, _ = full
    for sender in b"first", b"ana@example.org":
        await sent_by(runtime, sender, question(user="ana"))
    await execute(runtime, erase={"user": "ana"})
    assert b"ana@example.org" not in await dump(runtime.pool)
    assert replies(await swept(runtime)) == [(b"", "erased")] * 2


async def test_a_restarted_server_sweeps_its_running_tasks_and_leaves_the_waiting_to_the_starter(full):
    runtime, _ = full
    await admit(runtime, question())
    await EmbeddedTransport(runtime, background=None, queued=None).resume()
    due = await runtime.tasks.take_due(now=runtime.clock(), most=10)
    assert sorted(each.id for each in due) == ["running0", "running1"]


async def test_a_task_that_waits_past_its_deadline_says_why_and_can_be_followed(full, clock):
    runtime, make_room = full
    sent = question(documents=[{"text": "The depot opens at six."}, {"text": "Parking is behind the hall."}])
    await admit(runtime, sent)
    await make_room()
    clock.advance(days=1)
    (ended,) = await swept(runtime)
    assert status(ended) == "escalated"
    assert "never started, because too many tasks were running" in result_of(ended).answer
    assert "six" in (await Runner(runtime).answer(task(id="again", follows="t1"))).answer


async def test_a_start_that_was_stored_and_not_published_is_published_by_another(full, dsn, tmp_path, clock):
    runtime, make_room = full
    await admit(runtime, question())
    await make_room()
    lost, errors = [], []

    async def crash(dispatch):
        lost.append(dispatch)
        raise ConnectionError

    await runtime.starter.start_some(crash, errors.append)
    await runtime.starter.finish(60)
    async with opened(dsn, tmp_path, clock) as other:
        assert await started(other) == {}
        await other.pool.execute("UPDATE waiting_tasks SET leased_until = '-infinity'")
        assert [*(await started(other))["t1"].envelopes] == [*lost[0].envelopes]
    assert len(errors) == 1


async def test_ordinary_rules_tasks_share_one_write_and_admission_adds_none(runtime, monkeypatch):
    await admit(runtime, ticket("warm"))
    statements = []

    def counted(run):
        def noting(pool, statement, *arguments):
            statements.append(statement)
            return run(pool, statement, *arguments)

        return noting

    for name in "execute", "fetch", "fetchmany", "fetchrow", "fetchval":
        monkeypatch.setattr(type(runtime.pool), name, counted(getattr(type(runtime.pool), name)))
    await asyncio.gather(*(runtime.admitter.admit(Arrival(ticket(f"t{n}"), runtime.clock())) for n in range(50)))
    assert any("accept_new_tasks" in each for each in statements)
    assert len(statements) < 10
    assert not any(word in each for each in statements for word in ("waiting_tasks", "blocker", "tenant_limits"))


async def test_tenants_take_turns_at_the_model():
    slots, order = FairSemaphore(1), []

    async def call(tenant):
        current_tenant.set(tenant)
        async with slots:
            order.append(tenant)
            await asyncio.sleep(0)

    calls = [asyncio.create_task(call(tenant)) for tenant in "aaaaab"]
    await asyncio.sleep(0)
    calls[1].cancel()
    await asyncio.gather(*calls, return_exceptions=True)
    assert "".join(order) == "abaaa"
