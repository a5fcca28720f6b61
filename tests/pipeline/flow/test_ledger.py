"""Nothing lost and nothing done twice, with the messages delivered by hand."""

import asyncio
from dataclasses import replace

import pytest

from tests.pipeline.flow.by_hand import accept, execute, says, status, swept, up_to
from tests.support.samples import question, task, ticket
from veche_consumers.embedded import Runner
from veche_pipeline.database.pool import connect
from veche_pipeline.ledger.deployment import claim_database
from veche_pipeline.ledger.lease import Overtaken
from veche_pipeline.ledger.steps import Steps
from veche_pipeline.ledger.tasks import freeze
from veche_pipeline.roles.performing import ROLES
from veche_schemas.errors import CannotStart, Unavailable
from veche_schemas.v1.envelope_pb2 import Outcome
from veche_schemas.v1.result_pb2 import Result
from veche_schemas.v1.task_command_pb2 import Cancel, TaskCommand

THREE_PARTS = "When does the depot open? Where is the parking? What is behind the hall?"


async def test_a_redelivered_step_republishes_the_same_bytes_without_running(runtime, monkeypatch):
    (envelope,) = await up_to(runtime, "synthesis", question())
    first = await runtime.stepper.advance(envelope)
    monkeypatch.delitem(ROLES, "synthesis")
    again = await runtime.stepper.advance(envelope)
    assert (again.result, [*again.envelopes]) == (first.result, [*first.envelopes])


async def test_a_redelivery_is_not_passed_on_to_a_finished_step(runtime):
    (envelope,) = await up_to(runtime, "critic", question())
    first = await runtime.stepper.advance(envelope)
    await runtime.stepper.advance(*first.envelopes)
    again = await runtime.stepper.advance(envelope)
    assert (again.critique, again.envelopes) == (first.critique, [])


async def test_the_critic_hears_only_once_every_part_has_arrived(runtime):
    first, *others = await up_to(runtime, "specialist", question(question=THREE_PARTS, route="team"))
    for _delivery in range(2):
        assert not (await runtime.stepper.advance(first)).envelopes

    # Each in a transaction of its own, as on different workers.
    steppers = [replace(runtime.stepper, steps=Steps(runtime.pool, lease_seconds=60)) for _ in others]
    sent = await asyncio.gather(*(stepper.advance(each) for stepper, each in zip(steppers, others, strict=True)))
    assert sorted(len(each.envelopes) for each in sent) == [0, 1]
    review = await runtime.stepper.advance(*(await runtime.stepper.advance(first)).envelopes)
    assert review.critique is not None


async def test_an_unavailable_server_is_tried_again_until_the_deadline(runtime, clock, monkeypatch):
    real, failures = ROLES["specialist"], [2]

    async def flaky(step):
        failures[0] -= 1
        if failures[0] >= 0:
            raise Unavailable
        return await real(step)

    monkeypatch.setitem(ROLES, "specialist", flaky)
    assert "six" in (await Runner(runtime).answer(question())).answer

    failures[0] = 10**6
    (envelope,) = await up_to(runtime, "specialist", question("t2"))
    clock.advance(seconds=299.8)
    assert status(await runtime.stepper.advance(envelope)) == "escalated"


async def test_the_sweeper_resends_lost_messages_and_then_escalates(runtime, clock):
    lost = await up_to(runtime, "synthesis", question())
    assert await swept(runtime) == []
    clock.advance(minutes=3)
    assert [[*each.envelopes] for each in await swept(runtime)] == [lost]

    clock.advance(minutes=3)
    assert [status(each) for each in await swept(runtime)] == ["escalated"]
    late = await runtime.stepper.advance(lost[0])
    assert (late.result, late.envelopes) == (None, ())
    clock.advance(minutes=3)
    assert await swept(runtime) == []


async def test_a_result_stays_unpublished_until_the_broker_has_it(runtime, clock):
    await accept(runtime, question())
    await runtime.commands.execute(TaskCommand(tenant="acme", task_id="t1", cancel=Cancel()))

    async def refuse(_):
        raise Unavailable

    with pytest.raises(Unavailable):
        await runtime.sweeper.sweep(refuse)
    clock.advance(minutes=1)
    assert [status(each) for each in await swept(runtime)] == ["cancelled"]


async def test_a_lost_writeback_is_sent_again(runtime, clock):
    lost = await up_to(runtime, "writeback", question())
    clock.advance(hours=1)
    assert [[*each.envelopes] for each in await swept(runtime)] == [lost]


async def test_cancellation_competes_for_the_one_result(runtime):
    await Runner(runtime).answer(question("finished"))
    cancel = [TaskCommand(tenant="acme", task_id=name, cancel=Cancel()) for name in ("finished", "unseen")]
    assert [await runtime.commands.execute(command) for command in cancel] == [False, True]
    assert [status(await accept(runtime, question(name))) for name in ("finished", "unseen")] == [
        "answered",
        "cancelled",
    ]


async def test_a_step_in_flight_stores_nothing_after_an_erasure(runtime, clock):
    (envelope,) = await up_to(runtime, "specialist", question(user="ana"))
    lease = await runtime.steps.lease(envelope)
    await lease.once("before", lambda: says(b"depot"))

    async def erased_meanwhile():
        await execute(runtime, erase={"user": "ana"})
        return b"depot"

    await lease.once("during", erased_meanwhile)
    with pytest.raises(Overtaken):
        await lease.once("after", pytest.fail)
    with pytest.raises(Overtaken):
        await runtime.steps.finish(lease, Outcome(envelopes=[envelope]), freeze(None), clock())
    assert b"depot" not in (await runtime.tasks.trace("acme", "t1")).SerializeToString()
    assert [status(each) for each in await swept(runtime)] == ["erased"]


async def test_retention_prunes_finished_tasks_and_leaves_running_ones(runtime, clock):
    await Runner(runtime).answer(question("old"))
    await accept(runtime, question("running", deadline="2999-01-01"))
    clock.advance(days=31)
    await Runner(runtime).answer(ticket("recent"))
    await swept(runtime)

    assert {row["id"] for row in await runtime.pool.fetch("SELECT id FROM tasks")} == {"running", "recent"}
    assert await runtime.pool.fetchval("SELECT count(*) FROM steps") == 0


async def test_a_session_shows_its_earlier_turns_to_its_own_user_only(runtime):
    await Runner(runtime).answer(question(session="s", user="ana"))
    for name in ("ana", "bo"):
        await accept(runtime, task(id=name, session="s", user=name, question="And when does it close?"))
    own, other = [(await runtime.tasks.find("acme", name)).brief.turns for name in ("ana", "bo")]
    assert ([turn.answer for turn in own], [*other]) == (["The depot opens at six."], [])


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"tenant": " "}, "tenant"),
        ({"id": "a\0b"}, "id"),
        ({"user": "u" * 201}, "user"),
        ({"route": "rules"}, "ask"),
        ({"question": "why? " * 30_000}, "question"),
        ({"documents": [{"text": "a"}, {"id": "d1", "text": "b"}]}, "documents[1].id"),
        ({"ask": ["Ticket(?t)"] * 1001}, "ask"),
    ],
)
async def test_a_malformed_task_is_rejected_by_field_and_not_stored(runtime, fields, field):
    assert Result.FromString((await accept(runtime, question(**fields))).result).error.field == field
    assert await runtime.pool.fetchval("SELECT count(*) FROM tasks") == 0


async def test_text_with_a_nul_is_answered(runtime):
    result = await Runner(runtime).answer(question(question="When does the depot\0 open?"))
    assert "six" in result.answer


async def test_an_interrupted_embedded_task_resumes_however_late(runtime, clock):
    await up_to(runtime, "critic", question())
    clock.advance(days=1)
    assert "six" in (await Runner(runtime).answer(question())).answer


async def test_an_interrupted_task_that_nobody_resumes_is_pruned(runtime, clock):
    await accept(runtime, question())
    clock.advance(days=31)
    await runtime.sweeper.prune()
    assert await runtime.tasks.find("acme", "t1") is None


async def test_erasing_a_memory_reaches_the_failure_that_quotes_it(runtime):
    fact = {"subject": "t", "predicate": "amount", "value": 987654}
    memory = {"id": "m1", "kind": "fact", "source": "operator", "text": "The amount is on file.", "facts": [fact]}
    await execute(runtime, add={"memories": [memory]})
    clashing = task(facts=[fact | {"value": 1}], ask=["Ticket(t)"])
    assert "987654" in (await Runner(runtime).answer(clashing)).error.message
    await execute(runtime, erase={"memory_id": "m1"})
    assert "987654" not in str(await Runner(runtime).answer(clashing))


async def test_a_refused_login_is_waited_out(runtime, postgres_server):
    database = await runtime.pool.fetchval("SELECT current_database()")
    async with connect(postgres_server) as admin:
        await admin.execute(f"ALTER DATABASE {database} ALLOW_CONNECTIONS false")
        await admin.execute("SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE datname = $1", database)
        answer = asyncio.create_task(Runner(runtime).answer(question()))
        assert not (await asyncio.wait([answer], timeout=0.3))[0]
        await admin.execute(f"ALTER DATABASE {database} ALLOW_CONNECTIONS true")
    assert "six" in (await answer).answer


async def test_a_database_serves_one_prefix(pool):
    for _start in range(2):
        await claim_database(pool, "first")
    with pytest.raises(CannotStart, match="serves the prefix first"):
        await claim_database(pool, "second")
