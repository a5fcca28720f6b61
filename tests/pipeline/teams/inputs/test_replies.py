"""Replies, as Confluent's deserialisers read them."""

import json

import pytest
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf.json_format import ParseDict
from google.protobuf.message_factory import GetMessageClass

from tests.support.events import DECISION, team_with
from tests.support.registry import descriptor_set
from veche_pipeline.formats.descriptors import message_in_set
from veche_pipeline.teams.input_replies import ReplyEncoder
from veche_schemas.errors import Invalid, Unavailable
from veche_schemas.json_form import to_dict
from veche_schemas.v1.result_pb2 import Result

OUTPUT = DECISION | {
    "net-total": {"type": "number"},
    "count": {"type": "integer"},
    "tags": {"type": "list"},
    "late": {"type": "boolean"},
}
VALUES = {
    "decision": "pay",
    "net-total": "0.12345678901234567891",
    "count": "9007199254740993",
    "tags": ["å"],
    "late": None,
}
ANSWERED = ParseDict({"task_id": "c1", "status": "STATUS_ANSWERED", "output": VALUES}, Result())
REFUSED = ParseDict({"task_id": "c2", "status": "STATUS_INVALID", "error": {"field": "lines[0].amount"}}, Result())
READING = SerializationContext("decisions", MessageField.VALUE)
BY_TOPIC = {"subject.name.strategy.type": "TOPIC"}


async def reply(registry, results_format, result, output=OUTPUT):
    team = team_with(output=output, results="decisions", results_format=results_format)
    return (await ReplyEncoder(registry).encode(team, team.input("claims"), result)).value


async def test_json_is_the_whole_result():
    assert json.loads(await reply(None, "json", ANSWERED)) == to_dict(ANSWERED)


async def test_avro_has_typed_output_and_loses_no_digit(registry_server, registry):
    read = AvroDeserializer(registry_server.client(), conf=BY_TOPIC)
    answered, refused = [read(await reply(registry, "avro", each), READING) for each in (ANSWERED, REFUSED)]
    assert answered["output"] == {
        "decision": "pay",
        "net_total": 0.12345678901234568,
        "count": 2**53 + 1,
        "tags": ["å"],
        "late": None,
    }
    assert answered["exact"]["net_total"] == VALUES["net-total"]
    assert (refused["status"], refused["error"]["field"], refused["output"]) == (
        "STATUS_INVALID",
        "lines[0].amount",
        None,
    )
    assert registry_server.subjects == {"decisions-value": [1]}


async def test_a_reader_of_the_first_avro_schema_reads_a_team_with_other_fields(registry_server, registry):
    await reply(registry, "avro", ANSWERED)
    read = AvroDeserializer(registry_server.client(), registry_server.schemas[0]["schema"], conf=BY_TOPIC)
    output = read(await reply(registry, "avro", ANSWERED, {"new": {}} | DECISION), READING)["output"]
    assert (output["decision"], output["count"]) == ("pay", None)


async def test_protobuf_fits_the_registered_source_even_after_fields_change(registry_server, registry, tmp_path):
    sent = await reply(registry, "protobuf", ANSWERED)
    descriptors = descriptor_set(tmp_path, registry_server.schemas[0]["schema"])
    read = ProtobufDeserializer(GetMessageClass(message_in_set(descriptors, "veche.replies.Reply")), BY_TOPIC)
    output = read(sent, READING).output
    assert (output.decision, output.count, output.tags, output.HasField("late")) == ("pay", 2**53 + 1, ["å"], False)
    assert read(await reply(registry, "protobuf", REFUSED), READING).error.field == "lines[0].amount"
    assert read(await reply(registry, "protobuf", ANSWERED, {"new": {}} | DECISION), READING).output.decision == "pay"


async def test_an_outage_is_waited_out_and_a_refusal_is_named(registry_server, registry):
    registry_server.status = 503
    with pytest.raises(Unavailable):
        await reply(registry, "avro", ANSWERED)
    registry_server.status, registry_server.refuses_new_schemas = None, True
    with pytest.raises(Invalid, match="refuses the schema for decisions-value"):
        await reply(registry, "avro", ANSWERED)
