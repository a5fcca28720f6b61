"""Events and replies in other formats, and what happens while they cannot be read or written."""

import asyncio
import json

import pytest
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from tests.support.deployment import until
from tests.support.inputs import claim
from tests.support.samples import ticket
from veche_schemas.v1.result_pb2 import Result

FIELDS = {"claimId": "string", "amount": "long", "by": "string"}
SCHEMA = {"type": "record", "name": "Claim", "fields": [{"name": name, "type": kind} for name, kind in FIELDS.items()]}
AVRO = {"format": "avro", "results_format": "avro", "facts": {"amount": "amount", "filedBy": "by"}}


@pytest.fixture
def registry_server(registry_server, monkeypatch):
    monkeypatch.setenv("VECHE_REGISTRY_URL", registry_server.url)
    return registry_server


async def test_an_outage_of_the_registry_is_waited_out_and_stops_no_other_input(expenses, registry_server):
    context = SerializationContext(expenses.topic("claims"), MessageField.VALUE)
    event = AvroSerializer(registry_server.client(), json.dumps(SCHEMA))(
        {"claimId": "a", "amount": 5, "by": "e7"}, context
    )
    await expenses.create("plain", "answers")
    expenses.deployment.options |= dict.fromkeys(("input_topics", "input_results_topics"), expenses.topic("*"))
    registry_server.status, registry_server.requests[:] = 503, []
    async with expenses.worker(**AVRO) as worker:
        await expenses.activate(
            worker, name="b", topic=expenses.topic("plain"), results=expenses.topic("answers"), others=()
        )
        await expenses.send("claims", event)
        await until(lambda: len(registry_server.requests) > 1)
        await expenses.send("plain", claim("b"))
        assert [*await expenses.replies(1, "answers")] == ["b"]
        assert not await expenses.deployment.count(expenses.topic("decisions"), expenses.deployment.topics.dead)
        registry_server.status = None
        (reply,) = await expenses.records(1)
    context = SerializationContext(expenses.topic("decisions"), MessageField.VALUE)
    assert AvroDeserializer(registry_server.client())(reply.value, context)["output"] == {"decision": "pay"}


async def test_a_reply_that_the_registry_refuses_is_a_dead_letter_that_can_be_sent_again(expenses, registry_server):
    registry_server.refuses_new_schemas = True
    async with expenses.worker(results_format="avro"):
        await expenses.send("claims", claim("a"), key=b"kim", headers=[("correlation-id", b"c-1")])
        (letter,) = await expenses.dead_letters(1)
    assert (letter.undelivered, letter.task_id) == (True, "a")
    registry_server.refuses_new_schemas = False
    resent = await expenses.deployment.command("dead", "resend", "--input", "claims")
    assert resent.returncode == 0, resent.stdout + resent.stderr
    (reply,) = await expenses.records(1)
    assert (reply.key, dict(reply.headers)["correlation-id"]) == (b"kim", b"c-1")


async def test_an_event_without_an_id_is_shown_and_is_decided_once_the_input_is_corrected(expenses):
    async with expenses.worker(id="claim_id") as worker:
        await expenses.send("claims", claim("a"))
        await expenses.dead_letters(1)
        await expenses.activate(worker)
    (record,) = await expenses.deployment.records(expenses.deployment.topics.dead)
    shown, resent = await asyncio.gather(
        expenses.deployment.command("dead", "show", f"{record.partition}:0"),
        expenses.deployment.command("dead", "resend", "--input", "default.claims"),
    )
    assert "claim_id" in shown.stdout
    assert '"claimId": "a"' in shown.stdout
    assert "read as task a" in resent.stdout, resent.stderr
    assert await expenses.decisions(1) == {"a": "pay"}
    assert await expenses.deployment.count(expenses.topic("claims")) == 1


async def test_a_cloudevent_in_either_mode_gets_a_cloudevent_and_a_task_may_have_confluents_framing(expenses):
    attributes = {"specversion": "1.0", "source": "/shop", "type": "claim"}
    structured = json.dumps(attributes | {"id": "s", "data": {"amount": 500}}).encode()
    headers = [(f"ce_{name}", value.encode()) for name, value in (attributes | {"id": "b"}).items()]
    async with expenses.worker(format="cloudevents", id="id", facts={"amount": "data.amount"}):
        await expenses.send("claims", structured)
        await expenses.send("claims", b'{"amount": 5}', headers=[*headers, ("content-type", b"application/json")])
        assert await expenses.decisions(2) == {"s": "reject", "b": "pay"}
        topics = expenses.deployment.topics
        await expenses.deployment.produce(topics.tasks, b"\0\0\0\0\7\0" + ticket("framed").SerializeToString())
        assert (await expenses.deployment.messages(topics.results, Result, at_least=1))[0].task_id == "framed"
    replies = [dict(each.headers) for each in await expenses.records(2)]
    assert {(each["ce_subject"], each["ce_type"]) for each in replies} == {
        (id_, b"dev.veche.v1.Result") for id_ in (b"s", b"b")
    }
