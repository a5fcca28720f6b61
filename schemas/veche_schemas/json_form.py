"""Messages to and from their JSON form. Input is taken as people type it; output is Protobuf's own form."""

import difflib
import json
import math
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar

from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Value

from veche_schemas.enums import short_names
from veche_schemas.errors import Invalid

M = TypeVar("M", bound=Message)

_LARGEST_EXACT_INTEGER = 2**53
_EXPECTED = {
    FieldDescriptor.TYPE_BOOL: "true or false",
    FieldDescriptor.TYPE_BYTES: "bytes in Base64",
    FieldDescriptor.TYPE_DOUBLE: "a number",
    FieldDescriptor.TYPE_FLOAT: "a number",
}


def to_dict(message: Message) -> dict[str, Any]:
    return json_format.MessageToDict(
        message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )


def to_json(message: Message) -> str:
    return json.dumps(to_dict(message), ensure_ascii=False)


def from_dict(record: object, kind: type[M]) -> M:
    """Raises Invalid, naming the field. Names and enums may be in any case, and a time without a zone is in UTC."""
    message = kind()
    try:
        json_format.ParseDict(_object(record, kind.DESCRIPTOR, ""), message)
    except json_format.ParseError as error:
        raise Invalid(str(error).splitlines()[0]) from error
    return message


def _object(record: object, descriptor: Any, path: str) -> dict[str, object]:
    if not isinstance(record, Mapping):
        raise Invalid("expected an object in braces", field=path)
    fields, clean = _fields(descriptor), dict[str, object]()
    for name, value in record.items():
        field = fields.get(_plain(name))
        where = f"{path}.{field.name if field else _printable(name)}".lstrip(".")
        if field is None:
            nearest = difflib.get_close_matches(name.lower(), descriptor.fields_by_name, n=1)
            hint = (
                f"did you mean {nearest[0]}?" if nearest else f"the fields are {', '.join(descriptor.fields_by_name)}"
            )
            raise Invalid(f"no such field; {hint}", field=where)
        if field.name in clean:
            raise Invalid("given twice", field=where)
        if value is not None:
            _refuse_rival(field, clean, where)
            clean[field.name] = _field(value, field, where)
    return clean


def _refuse_rival(field: Any, given: Mapping[str, object], path: str) -> None:
    for rival in field.containing_oneof.fields if field.containing_oneof else ():
        if rival.name in given:
            raise Invalid(f"cannot be given together with {rival.name}", field=path)


def _field(value: object, field: Any, path: str) -> object:
    if not field.is_repeated or (field.message_type and field.message_type.GetOptions().map_entry):
        return value if field.is_repeated else _single(value, field, path)
    values = value if isinstance(value, list) else [value]
    return [_single(each, field, f"{path}[{n}]") for n, each in enumerate(values)]


def _single(value: object, field: Any, path: str) -> object:
    if field.enum_type:
        return _enum(value, field.enum_type, path)
    if field.type == FieldDescriptor.TYPE_STRING:
        return _text(value, path)
    match field.message_type and field.message_type.full_name:
        case None:
            return _scalar(value, field, path)
        case "google.protobuf.Struct":
            return value
        case "google.protobuf.Timestamp":
            return _time(value, path)
        case Value.DESCRIPTOR.full_name:
            return _literal(value, path)
        case _:
            return _object(value, field.message_type, path)


def _enum(value: object, enum: Any, path: str) -> int:
    names = short_names(enum)
    for number, name in names.items():
        if _plain(str(value)) in (_plain(name), _plain(enum.values_by_number[number].name), str(number)):
            return number
    if value == "":
        return 0
    choices = ", ".join(name for number, name in names.items() if number)
    raise Invalid(f"{_printable(str(value))!r} is not one of {choices}", field=path)


def _text(value: object, path: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise Invalid("expected text in quotes", field=path)
    try:
        return str(value).encode().decode()
    except UnicodeEncodeError:
        raise Invalid("holds half of a character, or bytes that are not UTF-8", field=path) from None


def _scalar(value: object, field: Any, path: str) -> object:
    """A number, a boolean or bytes, tried on a message of its own so that the error can name it."""
    alone = message_factory.GetMessageClass(field.containing_type)()
    try:
        json_format.ParseDict({field.name: [value] if field.is_repeated else value}, alone)
    except json_format.ParseError:
        expected = _EXPECTED.get(field.type, "a whole number in range")
        raise Invalid(f"expected {expected}", field=path) from None
    return value


def _time(value: object, path: str) -> str:
    try:
        time = datetime.fromisoformat(str(value).strip().upper())
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat()
    except (ValueError, OverflowError):
        message = f"{_printable(str(value))!r} is not a time such as 2027-03-01 or 2027-03-01T09:00:00Z"
        raise Invalid(message, field=path) from None


def _literal(value: object, path: str) -> object:
    if isinstance(value, str):
        return _text(value, path)
    if isinstance(value, int) and abs(value) > _LARGEST_EXACT_INTEGER:
        raise Invalid('too large to travel as a number; put it in quotes and add "datatype": "integer"', field=path)
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise Invalid("expected text, a finite number, true or false", field=path)
    return value


@cache
def _fields(descriptor: Any) -> dict[str, Any]:
    return {_plain(field.name): field for field in descriptor.fields}


def _plain(name: str) -> str:
    return name.strip().lower().replace("_", "").replace("-", "").replace(" ", "")


def _printable(text: str) -> str:
    return text[:60].encode(errors="replace").decode()
