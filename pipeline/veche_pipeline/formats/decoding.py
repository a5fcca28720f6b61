"""From the bytes of a message to an event: dicts, lists and exact values, whatever its format."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from veche_pipeline.formats.cloudevents import Envelope, open_message, open_structured
from veche_pipeline.formats.descriptors import message_at, message_in_set, registered_file
from veche_pipeline.formats.framing import Frame, Headers, frame_in_headers, read_frame, split_indexes
from veche_pipeline.formats.json_events import decode_json
from veche_pipeline.formats.protobuf import ProtobufSchema
from veche_pipeline.formats.registry import RegisteredSchema, Registry
from veche_pipeline.formats.unreadable import Unreadable
from veche_schemas.errors import Invalid, Unavailable

if TYPE_CHECKING:
    from veche_pipeline.formats.avro import AvroSchema

__all__ = ["LARGEST_EVENT_BYTES", "SCHEMA_SUFFIXES", "Decoded", "Decoder", "Headers"]

LARGEST_EVENT_BYTES = 32 * 2**20
SCHEMA_SUFFIXES = (".avsc", ".binpb", ".desc")

_AVRO_SUFFIX = ".avsc"
_NEEDS_REGISTRY = "the message names a registered schema, and VECHE_REGISTRY_URL is not set"


class Decoded(NamedTuple):
    event: object
    avro_schema: Any = None
    """For an event in Avro, the schema that it was written with."""


class _Registered:
    """A registry's schema, ready to read messages."""

    def __init__(self, schema: RegisteredSchema) -> None:
        self.kind = schema.kind.lower()
        self._avro = _avro(schema.text, [*schema.references.values()]) if self.kind == "avro" else None
        self._file = registered_file(schema.text, schema.references) if self.kind == "protobuf" else None
        self._messages: dict[tuple[int, ...], ProtobufSchema] = {}

    def decode(self, rest: bytes, expected: str) -> Decoded:
        if self._avro:
            return Decoded(self._avro.decode(rest), self._avro.written)
        if not self._file:
            return Decoded(decode_json(rest))
        indexes, payload = split_indexes(rest)
        if indexes not in self._messages:
            if not (descriptor := message_at(self._file, indexes)):
                raise Invalid("the message's framing points to a Protobuf message that its schema lacks")
            self._messages[indexes] = ProtobufSchema(descriptor)
        schema = self._messages[indexes]
        if expected not in ("", schema.descriptor.full_name):
            raise Invalid(f"the message is a {schema.descriptor.full_name}, and the input reads {expected}")
        return Decoded(schema.decode(payload))


class Decoder:
    """Its methods raise Invalid when the message is at fault, and Unavailable while the registry is away."""

    def __init__(
        self, format_: str, files: Mapping[str, bytes], schema_file: str = "", message: str = "", framed: bool = False
    ) -> None:
        """`framed` says that Avro has Confluent's framing in spite of `schema_file`. Raises ValueError."""
        self._format, self._message, self._framed = format_, message, framed
        self._avro: AvroSchema | None = None
        self._protobuf: ProtobufSchema | None = None
        if not schema_file:
            return
        if schema_file not in files or not schema_file.lower().endswith(SCHEMA_SUFFIXES):
            raise ValueError(f"the team's folder has no such file that ends in {', '.join(SCHEMA_SUFFIXES)}.")
        is_avro = schema_file.lower().endswith(_AVRO_SUFFIX)
        if format_ in ("json", "protobuf" if is_avro else "avro"):
            raise ValueError(f"this file is for `format: {'avro' if is_avro else 'protobuf'}`.")
        if is_avro:
            self._avro = _avro(files[schema_file], [])
        else:
            self._protobuf = ProtobufSchema(message_in_set(files[schema_file], message))

    async def decode(self, value: bytes | None, headers: Headers, registry: Registry | None) -> object:
        return (await self.decode_with_schema(value, headers, registry)).event

    async def decode_with_schema(self, value: bytes | None, headers: Headers, registry: Registry | None) -> Decoded:
        if value and len(value) > LARGEST_EVENT_BYTES:
            raise Invalid(f"the event is larger than {LARGEST_EVENT_BYTES // 2**20} MiB")
        if self._format == "cloudevents":
            return Decoded(await self._with_data(open_message(value, headers), headers, registry))
        if value is None:
            raise Invalid("the message has no value")
        if self._format == "json":
            return Decoded(decode_json(read_frame(value).rest if value[:1] == b"\0" else value))
        return await self._payload(value, headers, registry)

    async def from_json(self, record: dict[str, object], registry: Registry | None) -> object:
        """The event that a record of a JSON file stands for, whatever the format on the topic."""
        if self._format == "cloudevents":
            return await self._with_data(open_structured(record), (), registry)
        return self._protobuf.from_json(record) if self._protobuf else record

    async def _with_data(self, envelope: Envelope, headers: Headers, registry: Registry | None) -> object:
        """A CloudEvent with its data decoded. It has an id even if that fails, so its sender can be told."""
        if (encoded := envelope.encoded) is not None:
            try:
                if envelope.media_type.startswith("text/") and not envelope.media_type.endswith("json"):
                    envelope.event["data"] = encoded.decode(errors="surrogateescape")
                else:
                    envelope.event["data"] = (await self._payload(encoded, headers, registry)).event
            except Invalid as invalid:
                envelope.event["data"] = Unreadable(f"data that cannot be decoded: {invalid.error.message}")
        return envelope.event

    async def _payload(self, value: bytes, headers: Headers, registry: Registry | None) -> Decoded:
        needs_frame = self._format in ("avro", "protobuf") and not (self._avro or self._protobuf)
        if needs_frame and not registry:
            raise Unavailable(f"An input in {self._format} needs VECHE_REGISTRY_URL, or else a `schema`.")
        frame = frame_in_headers(value, headers)
        # Neither JSON nor Protobuf can begin with a zero, but Avro can.
        if not frame and (needs_frame or (self._framed if self._avro else value[:1] == b"\0")):
            frame = read_frame(value)
        if self._protobuf:
            return Decoded(self._protobuf.decode(self._own_message(frame) if frame else value))
        if frame and registry:
            schema = await registry.compiled(frame.schema_id, _Registered)
            if self._format in ("avro", "protobuf") and schema.kind != self._format:
                raise Invalid(f"the schema {frame.schema_id} is {schema.kind}, and the input reads {self._format}")
            return schema.decode(frame.rest, self._message)
        if self._avro:
            return self._own_avro(self._avro, frame.rest if frame else value, may_be_framed=not frame)
        if frame and not frame.rest.startswith(b"{"):
            raise Invalid(_NEEDS_REGISTRY)
        return Decoded(decode_json(frame.rest if frame else value))

    def _own_avro(self, schema: "AvroSchema", payload: bytes, *, may_be_framed: bool) -> Decoded:
        try:
            return Decoded(schema.decode(payload), schema.written)
        except Invalid as invalid:
            hint = "; if it has Confluent's framing, set `framed: true`" * (may_be_framed and payload[:1] == b"\0")
            raise Invalid(invalid.error.message + hint) from None

    def _own_message(self, frame: Frame) -> bytes:
        """Most bytes parse as any Protobuf message, so one of another type would be misread in silence."""
        assert self._protobuf
        indexes, payload = split_indexes(frame.rest)
        own = self._protobuf.descriptor
        if message_at(own.file, indexes) is not own:
            raise Invalid(f"the message's framing points to another message than {own.full_name}")
        return payload


def _avro(text: str | bytes, references: list[str]) -> "AvroSchema":
    from veche_pipeline.formats.avro import AvroSchema  # Most teams never need fastavro.

    return AvroSchema(text, references)
