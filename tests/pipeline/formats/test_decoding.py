"""Every format gives the same task. Confluent's serialisers and the CloudEvents SDK write the messages."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal
from io import BytesIO

import fastavro
import pytest
from cloudevents.core.bindings import kafka
from cloudevents.core.v1.event import CloudEvent
from confluent_kafka.schema_registry import Schema, SchemaReference, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf.message_factory import GetMessageClass

from tests.support.events import team_with
from tests.support.registry import descriptor_set
from veche_pipeline.formats.descriptors import message_in_set
from veche_schemas.errors import Invalid, Unavailable

FACTS = {
    "filedBy": "employee.id",
    "filedAt": "at",
    "approvedBy": {"from": "approver", "optional": True},
    "line": {"from": "lines", "facts": {"amount": "amount"}},
}
AT = datetime(2027, 1, 2, 10, tzinfo=UTC)
EVENT = {
    "claimId": "c1",
    "employee": {"id": 7},
    "at": "2027-01-02T10:00:00Z",
    "lines": [{"amount": 0.1}, {"amount": 0}],
}


def record(name, **fields):
    return {"type": "record", "name": name, "fields": [{"name": each, "type": kind} for each, kind in fields.items()]}


def avro_schema(amount="float", employee=None):
    return record(
        "Claim",
        claimId="string",
        employee=employee or record("Employee", id="long"),
        at={"type": "long", "logicalType": "timestamp-millis"},
        approver=["null", "string"],
        lines={"type": "array", "items": record("Line", amount=amount)},
    )


AVRO = EVENT | {"at": AT, "approver": None}
PROTO = """
syntax = "proto3"; package shop; import "google/protobuf/timestamp.proto";
message Refund { string claimId = 1; }
message Claim {
  message Employee { int64 id = 1; }
  message Line { float amount = 1; }
  string claimId = 1; Employee employee = 2; google.protobuf.Timestamp at = 3; repeated Line lines = 4;
  optional string approver = 5;
}
"""


def context():
    return SerializationContext("claims", MessageField.VALUE, [])


def serialized(kind, server, schema, event, **options):
    """The value and the headers of a message."""
    options = {"subject.name.strategy.type": "TOPIC"} | options
    arguments = (server.client(), schema) if kind is AvroSerializer else (schema, server.client())
    return kind(*arguments, conf=options)(event, sent := context()), sent.headers


def bare_avro(schema, event):
    fastavro.schemaless_writer(stream := BytesIO(), schema, event)
    return stream.getvalue()


async def task_of(value, headers=(), registry=None, **keys):
    input_ = team_with(**{"facts": FACTS} | keys).input("claims")
    return input_.task(await input_.decode(value, headers, registry))


@pytest.fixture
async def expected():
    return await task_of(json.dumps(EVENT).encode())


@pytest.fixture(scope="module")
def descriptors(tmp_path_factory):
    return descriptor_set(tmp_path_factory.mktemp("proto"), PROTO)


def message(descriptors, name="shop.Claim"):
    fields = EVENT | {"at": AT} if name == "shop.Claim" else {"claimId": "c1"}
    return GetMessageClass(message_in_set(descriptors, name))(**fields)


async def test_framed_json_needs_no_registry(registry_server, expected):
    schema = json.dumps({"title": "Claim", "type": "object"})
    assert await task_of(*serialized(JSONSerializer, registry_server, schema, EVENT)) == expected


@pytest.mark.parametrize(
    "options", [{}, {"schema.id.serializer": header_schema_id_serializer}], ids=["prefix", "header"]
)
async def test_avro_is_read_with_its_registered_schema(registry_server, registry, expected, options):
    sent = serialized(AvroSerializer, registry_server, json.dumps(avro_schema()), AVRO, **options)
    assert await task_of(*sent, registry, format="avro") == expected


async def test_avros_decimals_and_references_are_followed(registry_server, registry, expected):
    registry_server.client().register_schema("employee", Schema(json.dumps(record("Employee", id="long")), "AVRO"))
    money = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
    schema = Schema(json.dumps(avro_schema(money, "Employee")), "AVRO", [SchemaReference("Employee", "employee", 1)])
    event = AVRO | {"lines": [{"amount": Decimal("0.10")}, {"amount": Decimal("0.00")}]}
    assert (
        await task_of(*serialized(AvroSerializer, registry_server, schema, event), registry, format="avro") == expected
    )


async def test_avro_is_read_with_the_teams_own_schema(registry_server, expected):
    own = {"format": "avro", "schema": "claim.avsc", "schemas": {"claim.avsc": json.dumps(avro_schema()).encode()}}
    assert await task_of(bare_avro(avro_schema(), AVRO), **own) == expected
    framed, _ = serialized(AvroSerializer, registry_server, json.dumps(avro_schema()), AVRO)
    assert await task_of(framed, framed=True, **own) == expected
    with pytest.raises(Invalid, match="framed: true"):
        await task_of(framed, **own)
    for damaged in (bare_avro(avro_schema(), AVRO)[:-3], bare_avro(avro_schema(), AVRO) + b"x"):
        with pytest.raises(Invalid, match="Avro schema"):
            await task_of(damaged, **own)


async def test_a_value_that_avro_cannot_give_spoils_only_an_input_that_reads_it():
    schema = record("Claim", claimId="string", day={"type": "int", "logicalType": "date"})
    own = {"format": "avro", "schema": "claim.avsc", "schemas": {"claim.avsc": json.dumps(schema).encode()}}
    sound, beyond = (bare_avro(schema, {"claimId": "c", "day": day}) for day in (date(2027, 1, 2), 2**31 - 1))
    assert (await task_of(sound, facts={"filedOn": "day"}, **own)).facts[1].value.string_value == "2027-01-02"
    assert (await task_of(beyond, facts={}, **own)).id == "c"
    with pytest.raises(Invalid, match=r"day: .*out of range"):
        await task_of(beyond, facts={"filedOn": "day"}, **own)


async def test_protobuf_is_read_with_its_registered_schema(registry_server, registry, descriptors, expected):
    claim, refund = message(descriptors), message(descriptors, "shop.Refund")
    sent = serialized(ProtobufSerializer, registry_server, type(claim), claim)
    assert await task_of(*sent, registry, format="protobuf") == expected
    other = serialized(ProtobufSerializer, registry_server, type(refund), refund)
    with pytest.raises(Invalid, match=r"is a shop\.Refund, and the input reads shop\.Claim"):
        await task_of(*other, registry, format="protobuf", message="shop.Claim")
    with pytest.raises(Invalid, match="is protobuf, and the input reads avro"):
        await task_of(*sent, registry, format="avro")


async def test_protobuf_is_read_with_the_teams_own_descriptors(registry_server, descriptors, expected):
    own = {
        "format": "protobuf",
        "schema": "shop.binpb",
        "message": "shop.Claim",
        "schemas": {"shop.binpb": descriptors},
    }
    claim, refund = message(descriptors), message(descriptors, "shop.Refund")
    assert await task_of(claim.SerializeToString(), **own) == expected
    assert await task_of(*serialized(ProtobufSerializer, registry_server, type(claim), claim), **own) == expected
    with pytest.raises(Invalid, match="another message"):
        await task_of(*serialized(ProtobufSerializer, registry_server, type(refund), refund), **own)
    with pytest.raises(Invalid, match=r"not a valid shop\.Claim"):
        await task_of(claim.SerializeToString()[:-1], **own)
    input_ = team_with(facts=FACTS, **own).input("claims")
    without_defaults = EVENT | {"employee": {"id": "7"}, "lines": [{"amount": Decimal("0.1")}, {}]}
    assert input_.task(await input_.decoder.from_json(without_defaults, None)) == expected


IN_DATA = {
    "format": "cloudevents",
    "id": "subject",
    "tenant": "",
    "tenant_from": "tenant",
    "facts": FACTS | {"filedBy": "data.employee.id", "filedAt": "time", "line": FACTS["line"] | {"from": "data.lines"}},
}


def cloud_event(write, data, content_type="application/json"):
    attributes = {"id": "1", "source": "/shop", "type": "filed", "specversion": "1.0", "subject": "c1", "time": AT}
    sent = write(CloudEvent(attributes | {"tenant": "acme", "datacontenttype": content_type}, data))
    return sent.value, [*sent.headers.items()]


@pytest.mark.parametrize("write", [kafka.to_binary_event, kafka.to_structured_event])
async def test_a_cloud_event_is_the_same_in_both_modes(write, registry_server, registry, expected):
    assert await task_of(*cloud_event(write, EVENT), **IN_DATA) == expected
    avro, _ = serialized(AvroSerializer, registry_server, json.dumps(avro_schema()), AVRO)
    assert await task_of(*cloud_event(write, avro, "application/avro"), registry, **IN_DATA) == expected
    with pytest.raises(Invalid, match=r"data\.employee\.id: .*cannot be decoded") as raised:
        await task_of(*cloud_event(write, b"{broken"), **IN_DATA)
    assert raised.value.id == "c1"


async def test_plain_json_is_no_cloud_event():
    with pytest.raises(Invalid, match="specversion"):
        await task_of(json.dumps(EVENT).encode(), **IN_DATA)


async def test_an_event_waits_for_a_registry_that_nobody_has_named():
    with pytest.raises(Unavailable, match="VECHE_REGISTRY_URL"):
        await task_of(b"\0\0\0\0\1x", format="avro")
