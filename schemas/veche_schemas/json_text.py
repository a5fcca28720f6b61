"""Writes Protobuf's JSON form several times faster than its library does. Every reply to an event is written here."""

import json
import math
from base64 import b64encode
from collections.abc import Callable
from functools import cache
from json.encoder import encode_basestring
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

Writer = Callable[[Any], str]

_NOT_FINITE = {"inf": '"Infinity"', "-inf": '"-Infinity"', "nan": '"NaN"'}


def to_json(message: Message) -> str:
    """With the `.proto` field names and default values, in the order of the file. Equal messages give equal text."""
    return _writer(message.DESCRIPTOR)(message)


@cache
def _writer(descriptor: Any) -> Writer:
    return _of_message(descriptor, dict(_WELL_KNOWN))


def _of_message(descriptor: Any, made: dict[str, Writer]) -> Writer:
    if known := made.get(descriptor.full_name):
        return known
    if descriptor.file.package == "google.protobuf":
        return _by_the_library
    defaults: list[str] = []
    fields: dict[Any, tuple[int, str, Writer]] = {}

    def write(message: Message) -> str:
        parts = defaults.copy()
        for field, value in message.ListFields():
            place, label, of_value = fields[field]
            parts[place] = label + of_value(value)
        return f"{{{', '.join(filter(None, parts))}}}"

    made[descriptor.full_name] = write  # Before its fields, one of which may hold this same message.
    for place, each in enumerate(descriptor.fields):
        label, of_value = f'"{each.name}": ', _of_field(each, made)
        fields[each] = place, label, of_value
        defaults.append("" if each.has_presence else label + of_value({} if each.is_repeated else each.default_value))
    return write


def _of_field(field: Any, made: dict[str, Writer]) -> Writer:
    if field.message_type and field.message_type.GetOptions().map_entry:
        return _of_map(_of_item(field.message_type.fields_by_name["value"], made))
    of_item = _of_item(field, made)
    return (lambda items: f"[{', '.join(map(of_item, items[:] if items else ()))}]") if field.is_repeated else of_item


def _of_map(of_value: Writer) -> Writer:
    def write(entries: Any) -> str:
        return f"{{{', '.join([f'{encode_basestring(key)}: {of_value(entries[key])}' for key in sorted(entries)])}}}"

    return write


def _of_item(field: Any, made: dict[str, Writer]) -> Writer:
    if field.message_type:
        return _of_message(field.message_type, made)
    if field.enum_type:
        names = {each.number: f'"{each.name}"' for each in field.enum_type.values}
        return lambda number: names.get(number) or str(number)
    return (
        (lambda data: f'"{b64encode(data).decode()}"') if field.type == field.TYPE_BYTES else _SCALARS[field.cpp_type]
    )


def _double(number: float) -> str:
    return repr(number) if math.isfinite(number) else _NOT_FINITE[repr(number)]


def _by_the_library(message: Message) -> str:
    return json.dumps(MessageToDict(message), ensure_ascii=False, sort_keys=True)


def _value(value: Any) -> str:
    """A google.protobuf.Value."""
    match value.WhichOneof("kind"):
        case "string_value":
            return encode_basestring(value.string_value)
        case "number_value":
            return _double(value.number_value)
        case "bool_value":
            return "true" if value.bool_value else "false"
    return _by_the_library(value)


_entries = _of_map(_value)
_SCALARS: dict[int, Writer] = {
    FieldDescriptor.CPPTYPE_STRING: encode_basestring,
    FieldDescriptor.CPPTYPE_BOOL: ("false", "true").__getitem__,
    FieldDescriptor.CPPTYPE_DOUBLE: _double,
    **dict.fromkeys((FieldDescriptor.CPPTYPE_INT32, FieldDescriptor.CPPTYPE_UINT32), str),
    **dict.fromkeys((FieldDescriptor.CPPTYPE_INT64, FieldDescriptor.CPPTYPE_UINT64), '"{}"'.format),
}
_WELL_KNOWN: dict[str, Writer] = {
    "google.protobuf.Value": _value,
    "google.protobuf.Struct": lambda struct: _entries(struct.fields),
    "google.protobuf.Timestamp": lambda time: f'"{time.ToJsonString()}"',
}
