"""The typed reply of a team, in Avro and in Protobuf.

Every field may be absent, and a Protobuf field's number comes from its name. So a team may add, drop and reorder its
output fields, and both its earlier and its later readers go on.
"""

import json
import zlib
from collections.abc import Mapping
from io import BytesIO
from typing import Any, Protocol

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

from veche_pipeline.teams.output import OutputField

PACKAGE = "veche.replies"

Fields = Mapping[str, str]
"""By name, a type: one of an output field's, or the name of a record."""

_TEXTS = ("task_id", "tenant", "team", "team_version", "status", "short_answer", "answer")
# Add fields only at the end: their places are their numbers in Protobuf.
_REPLY: Fields = {
    **dict.fromkeys(_TEXTS, "string"),
    "output": "Output",
    **dict.fromkeys(("escalations", "violations", "caveats"), "list"),
    "error": "Error",
    "exact": "Exact",
}
_ERROR: Fields = dict.fromkeys(("code", "message", "field"), "string")
_AVRO: dict[str, object] = {"integer": "long", "number": "double", "list": {"type": "array", "items": "string"}}
_PROTOBUF = {"string": "string", "list": "string", "integer": "int64", "number": "double", "boolean": "bool"}
_FIRST_FREE_NUMBER = 20_000
_LAST_NUMBER = 2**29 - 1


class ReplySchema(Protocol):
    kind: str
    text: str

    def encode(self, reply: Mapping[str, Any]) -> bytes:
        """What follows the schema's id in Confluent's framing."""


def field_name(output_name: str) -> str:
    return output_name.replace("-", "_")


def _records(output: Mapping[str, OutputField]) -> dict[str, Fields]:
    fields = {field_name(name): field.type for name, field in output.items()}
    numbers = [name for name, type_ in fields.items() if type_ in ("integer", "number")]
    return {"Reply": _REPLY, "Output": fields, "Error": _ERROR, "Exact": dict.fromkeys(numbers, "string")}


class AvroReply:
    kind = "AVRO"

    def __init__(self, output: Mapping[str, OutputField]) -> None:
        import fastavro  # Most teams never need it.

        schema = self._record("Reply", _records(output))
        self.text = json.dumps(schema)
        self._parsed, self._write = fastavro.parse_schema(schema), fastavro.schemaless_writer

    def encode(self, reply: Mapping[str, Any]) -> bytes:
        self._write(stream := BytesIO(), self._parsed, reply)
        return stream.getvalue()

    def _record(self, name: str, records: Mapping[str, Fields]) -> dict[str, Any]:
        fields: list[dict[str, object]] = []
        for field, type_ in records[name].items():
            held = self._record(type_, records) if type_ in records else _AVRO.get(type_, type_)
            if name in ("Output", "Exact") or type_ in records:
                fields.append({"name": field, "type": ["null", held], "default": None})
            else:
                fields.append({"name": field, "type": held, "default": [] if type_ == "list" else ""})
        return {"type": "record", "name": name, "namespace": PACKAGE, "fields": fields}


class ProtobufReply:
    kind = "PROTOBUF"

    def __init__(self, output: Mapping[str, OutputField]) -> None:
        """Raises ValueError if two fields cannot be told apart in Protobuf."""
        file = FileDescriptorProto(name="reply.proto", package=PACKAGE, syntax="proto3")
        lines = ['syntax = "proto3";', "", f"package {PACKAGE};"]
        for name, fields in _records(output).items():
            message = file.message_type.add(name=name)
            declared = [_declare(message, *field, place) for place, field in enumerate(fields.items(), 1)]
            lines += ["", f"message {name} {{", *declared, "}"]
        self.text = "\n".join([*lines, ""])
        pool = DescriptorPool()
        try:
            pool.Add(file)
        except TypeError as error:
            raise ValueError(str(error)) from None
        self._class = GetMessageClass(pool.FindMessageTypeByName(f"{PACKAGE}.Reply"))

    def encode(self, reply: Mapping[str, Any]) -> bytes:
        return b"\0" + self._class(**reply).SerializeToString(deterministic=True)  # The file's first message.


def _declare(message: Any, name: str, type_: str, place: int) -> str:
    """Adds a field to a DescriptorProto, and returns its line of source."""
    from_team = message.name in ("Output", "Exact")
    number = (
        _FIRST_FREE_NUMBER + zlib.crc32(name.encode()) % (_LAST_NUMBER - _FIRST_FREE_NUMBER) if from_team else place
    )
    field = message.field.add(name=name, number=number, label=FieldDescriptorProto.LABEL_OPTIONAL)
    if type_ in _PROTOBUF:
        field.type = FieldDescriptorProto.Type.Value(f"TYPE_{_PROTOBUF[type_].upper()}")
    else:
        field.type, field.type_name = FieldDescriptorProto.TYPE_MESSAGE, f".{PACKAGE}.{type_}"
    label = ""
    if type_ == "list":
        label, field.label = "repeated ", FieldDescriptorProto.LABEL_REPEATED
    elif from_team:
        label, field.proto3_optional, field.oneof_index = "optional ", True, len(message.oneof_decl)
        message.oneof_decl.add(name=f"_{name}")
    return f"  {label}{_PROTOBUF.get(type_, type_)} {name} = {number};"


def reply_schema(results_format: str, output: Mapping[str, OutputField]) -> ReplySchema:
    """For "avro" or "protobuf". Raises ValueError."""
    if len({*map(field_name, output)}) < len(output):
        raise ValueError("two output fields differ only in '-' and '_', and a schema can spell only the second.")
    return AvroReply(output) if results_format == "avro" else ProtobufReply(output)
