"""Events in Protobuf. Fields go by their names in the .proto file."""

import json
from collections.abc import Callable
from datetime import UTC, date, time
from decimal import Decimal
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.json_format import MessageToDict, Parse, ParseError
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from veche_pipeline.formats.floats import as_written
from veche_pipeline.formats.unreadable import Unreadable
from veche_schemas.errors import Invalid

Converter = Callable[[Any], object]

_WRAPPERS = ("Double", "Int64", "UInt64", "Int32", "UInt32", "Bool", "String", "Bytes")
_WELL_KNOWN: dict[str, Converter] = {
    "google.protobuf.Timestamp": lambda message: message.ToDatetime(UTC),
    "google.protobuf.Duration": lambda message: message.ToTimedelta(),
    "google.protobuf.FloatValue": lambda message: as_written(message.value),
    **{f"google.protobuf.{name}Value": lambda message: message.value for name in _WRAPPERS},
    **{f"google.protobuf.{name}": MessageToDict for name in ("Struct", "Value", "ListValue")},
    "google.type.Date": lambda day: date(day.year, day.month, day.day),
    "google.type.TimeOfDay": lambda at: time(at.hours, at.minutes, at.seconds, at.nanos // 1000),
    "google.type.Decimal": lambda message: Decimal(message.value or 0),
    "google.type.Money": lambda money: {
        "currency_code": money.currency_code,
        "units": money.units,
        "nanos": money.nanos,
        "amount": Decimal(f"{money.units * 10**9 + money.nanos}e-9"),
    },
    "confluent.type.Decimal": lambda number: Decimal(f"{int.from_bytes(number.value, signed=True)}e{-number.scale}"),
}


class ProtobufSchema:
    """A field that cannot be told from its default, such as a proto3 `int32` of 0, is not missing."""

    def __init__(self, descriptor: Any) -> None:
        self.descriptor = descriptor
        self._class = GetMessageClass(descriptor)
        self._converters: dict[str, Converter] = {}
        self._convert = self._of_message(descriptor)

    def decode(self, payload: bytes) -> object:
        """Raises Invalid."""
        try:
            return self._convert(self._class.FromString(payload))
        except DecodeError:
            raise Invalid(f"the message is not a valid {self.descriptor.full_name}, or is nested too deeply") from None

    def from_json(self, record: dict[str, object]) -> object:
        """From Protobuf's JSON form, which spells names in camelCase and leaves defaults out. Raises Invalid."""
        try:
            return self._convert(Parse(json.dumps(record, default=float), self._class()))
        except ParseError as error:
            raise Invalid(f"the record is not a {self.descriptor.full_name}: {str(error).splitlines()[0]}") from None

    def _of_message(self, descriptor: Any) -> Converter:
        name: str = descriptor.full_name
        if name in _WELL_KNOWN:
            return _lenient(name)
        if name in self._converters:
            return self._converters[name]
        fields: list[tuple[str, bool, Converter | None]] = []

        def convert(message: Any) -> object:
            event = {}
            for field, may_be_missing, converter in fields:
                if not may_be_missing or message.HasField(field):
                    value = getattr(message, field)
                    event[field] = converter(value) if converter else value
            return event

        self._converters[name] = convert  # Before its fields, one of which may hold this same message.
        for each in descriptor.fields:
            fields.append((each.name, each.has_presence and not each.has_default_value, self._of_field(each)))  # noqa: PERF401
        return convert

    def _of_field(self, field: Any) -> Converter | None:
        if field.message_type and field.message_type.GetOptions().map_entry:
            of_value = self._of_item(field.message_type.fields_by_name["value"]) or _same
            # Sorted, since a map's order differs from process to process, and the event must not.
            return lambda entries: {str(key): of_value(entries[key]) for key in sorted(entries)}
        of_item = self._of_item(field)
        if not field.is_repeated:
            return of_item
        return (lambda items: [*map(of_item, items)]) if of_item else list

    def _of_item(self, field: Any) -> Converter | None:
        if field.message_type:
            return self._of_message(field.message_type)
        if enum := field.enum_type:
            names = {each.number: each.name for each in reversed(enum.values)}
            unknown = Unreadable(f"a value that the schema's {enum.name} lacks")
            return lambda number: names.get(number, unknown)
        return as_written if field.type == FieldDescriptor.TYPE_FLOAT else None


def _same(value: object) -> object:
    return value


def _lenient(name: str) -> Converter:
    def convert(message: object) -> object:
        try:
            return _WELL_KNOWN[name](message)
        except (ValueError, ArithmeticError, AttributeError):
            return Unreadable(f"a {name} that is malformed or out of range")

    return convert
