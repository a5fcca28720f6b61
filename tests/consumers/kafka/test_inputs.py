"""A service's own events, from its topic to its reply."""

import json
import time

import pytest
from aiokafka import AIOKafkaProducer
from structlog.testing import capture_logs

from tests.support.deployment import until
from tests.support.inputs import change, claim
from veche_consumers.kafka.inputs import order
from veche_pipeline.memory.changes.stream import ChangeWriter
from veche_schemas.errors import Unavailable


async def test_an_event_is_answered_with_its_key_and_headers_and_a_bad_one_stops_nothing(expenses):
    async with expenses.worker():
        headers = [("correlation-id", b"c-1"), ("authorization", b"Bearer secret")]
        await expenses.send("claims", claim("a", 20), key=b"kim", headers=headers, partition=1)
        await expenses.send("claims", b"{", None, b'{"amount": 5}', b'{"claimId": "b", "amount": 5}', claim("c", 900))
        records = {json.loads(each.value)["task_id"]: each for each in await expenses.records(3)}
        letters = await expenses.dead_letters(2)
    paid, misfit, rejected = (json.loads(records[id_].value) for id_ in "abc")
    assert (paid["output"], rejected["output"]) == ({"decision": "pay"}, {"decision": "reject"})
    assert records["a"].key == b"kim"
    assert rejected["origin"] == {"input": "claims", "topic": expenses.topic("claims"), "partition": 0, "offset": "4"}
    assert {"correlation-id": b"c-1", "content-type": b"application/json"}.items() <= dict(records["a"].headers).items()
    assert "authorization" not in dict(records["a"].headers)
    assert (misfit["status"], misfit["error"]["field"]) == ("STATUS_INVALID", "employee.id")
    assert sorted((each.offset, each.input, each.malformed) for each in letters) == [
        (0, "claims", True),
        (2, "claims", True),
    ]
    assert not await expenses.deployment.count(expenses.deployment.topics.results)


async def test_a_repeated_event_gets_the_same_reply_even_after_the_rules_changed(expenses):
    async with expenses.worker() as worker:
        await expenses.send("claims", claim("a", 50))
        await expenses.records(1)
        before = (await worker.runtime.teams.current()).version
        await expenses.activate(worker, limit=10)
        await until(lambda: all(each.handler.team.version != before for each in worker.inputs.readers.values()))
        await expenses.send("claims", claim("a", 50), claim("a", 51), claim("b", 50))
        first, *others = await expenses.records(4)
    assert [(each.value, each.headers) for each in others].count((first.value, first.headers)) == 1
    replies = [json.loads(each.value) for each in others if each.value != first.value]
    assert {each["task_id"]: each.get("error", {}).get("code") or each["output"] for each in replies} == {
        "a": "ERROR_CODE_ID_REUSED",
        "b": {"decision": "reject"},
    }


async def test_a_backlog_of_events_waits_for_the_older_changes_of_a_table(expenses):
    earlier = int(1000 * time.time()) - 60_000
    await expenses.send("staff", *(change(f"e{number}", 6) for number in range(300)), timestamp_ms=earlier, key=None)
    await expenses.send("staff", b"[]")
    await expenses.send("claims", claim("a", 900, by="e299"), claim("b", 900, by="e300"))
    async with expenses.worker():
        assert await expenses.decisions(2) == {"a": "pay", "b": "reject"}
        assert [(each.input, each.offset) for each in await expenses.dead_letters(1)] == [("staff", 300)]


async def test_an_approval_on_another_topic_is_answered_to_the_sender_of_the_claim(expenses):
    await expenses.send("approvals", b'{"approvalId": "ok-1", "claimId": "a", "manager": "e1"}')
    async with expenses.worker():
        await expenses.send(
            "claims", claim("a", 9000), key=b"kim", headers=[("correlation-id", b"c-1")], timestamp_ms=1000
        )
        records = await expenses.records(2)
    replies = {json.loads(each.value)["task_id"]: json.loads(each.value) for each in records}
    assert (replies["a"]["status"], replies["ok-1"]["output"]) == ("STATUS_ESCALATED", {"decision": "pay"})
    assert [(each.key, dict(each.headers)["correlation-id"]) for each in records] == [(b"kim", b"c-1")] * 2


async def test_the_markers_and_aborted_events_of_transactions_are_not_waited_for(expenses, monkeypatch):
    monkeypatch.setattr(order, "CHANGE_LEAD_MS", 0)
    deployment = expenses.deployment
    async with AIOKafkaProducer(bootstrap_servers=deployment.kafka, transactional_id=deployment.prefix) as producer:
        async with producer.transaction():
            await producer.send_and_wait(expenses.topic("staff"), change("e7", 6), partition=0)
        await producer.begin_transaction()
        for partition in (0, 1):
            await producer.send_and_wait(expenses.topic("staff"), change("e8", 6), partition=partition)
        await producer.abort_transaction()
    later = int(1000 * time.time()) + 2000  # The broker writes a marker after the transaction has returned.
    await expenses.send("claims", claim("a", 900, by="e7"), claim("b", 900, by="e8"), timestamp_ms=later)
    async with expenses.worker():
        assert await expenses.decisions(2) == {"a": "pay", "b": "reject"}


@pytest.mark.parametrize(("ending", "decision"), [("it recovers", "pay"), ("it is taken out", "reject")])
async def test_events_are_not_decided_without_the_changes_that_a_stuck_input_holds(
    expenses, monkeypatch, ending, decision
):
    apply, outages = ChangeWriter.apply, [Unavailable("The registry is away.")]

    async def apply_unless_away(*arguments, **options):
        if outages:
            raise outages[0]
        return await apply(*arguments, **options)

    monkeypatch.setattr(ChangeWriter, "apply", apply_unless_away)
    monkeypatch.setattr(order, "WARNING_SECONDS", 0)
    await expenses.send("staff", change("e7", 6), timestamp_ms=int(1000 * time.time()) - 60_000)
    await expenses.send("claims", claim("a", 900))
    expenses.deployment.options["drain_seconds"] = 1
    async with expenses.worker() as worker:
        with capture_logs() as logs:
            await until(lambda: [each.get("inputs") for each in logs].count(["input.default.staff"]) > 2)
        assert not await expenses.deployment.count(expenses.topic("decisions"))
        if ending == "it recovers":
            outages.clear()
        else:
            await expenses.activate(worker, others=())
        assert await expenses.decisions(1) == {"a": decision}
