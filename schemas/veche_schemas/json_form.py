"""Messages to and from their JSON form. Input is taken as people type it; output is Protobuf's own form."""

import difflib
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar

from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from veche_schemas.enums import short_names
from veche_schemas.errors import Invalid
from veche_schemas.json_text import to_json as to_json

M = TypeVar("M", bound=Message)

_LARGEST_EXACT_INTEGER = 2**53
_HOPELESSLY_MANY = 1_000_000  # Each list has a lower limit of its own, which is checked once it is built.
_LONGEST_EXPONENT = 9  # Decimal cannot read a much longer one.
_ISO_DATE = re.compile(r"\d{4}-?\d\d-?\d\d(?:[Tt ]|$)")
_EXPECTED = {
    FieldDescriptor.TYPE_BOOL: "true or false",
    FieldDescriptor.TYPE_BYTES: "bytes in Base64",
    FieldDescriptor.TYPE_DOUBLE: "a number",
    FieldDescriptor.TYPE_FLOAT: "a number",
}


class _Rounded(float):
    """A number that was written with more digits than a double holds."""


def parse_float(written: str) -> float:
    """For a JSON decoder, so that `from_dict` can refuse a fact's value that lost digits on the way."""
    number = float(written)
    if len(written.lower().partition("e")[2]) > _LONGEST_EXPONENT:
        return _Rounded(number)
    # Some programs print every double with 17 digits, and mean no more by them than the double.
    printings = (repr(number), f"{number:.17g}")
    return number if written in printings or Decimal(written) in map(Decimal, printings) else _Rounded(number)


def to_dict(message: Message) -> dict[str, Any]:
    return json_format.MessageToDict(
        message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )


def from_dict(record: object, kind: type[M]) -> M:
    """Raises Invalid, naming the field. Names and enums may be in any case, and a time without a zone is in UTC."""
    message = kind()
    _fill(message, record, "")
    return message


def id_of(record: Mapping[str, object]) -> str:
    """The id of a record that `from_dict` refused, for its receipt."""
    given = next((value for name, value in record.items() if _plain(name) == "id"), None)
    return str(given).encode(errors="replace").decode() if isinstance(given, str | int) else ""


def _fill(message: Message, record: object, path: str) -> None:
    if not isinstance(record, Mapping):
        raise Invalid("expected an object in braces", field=path)
    message.SetInParent()
    fields, given = _fields(message.DESCRIPTOR), set[str]()
    for name, value in record.items():
        field = fields.get(name) or fields.get(_plain(name))
        if field is None:
            raise Invalid(f"no such field; {_hint(name, message)}", field=f"{path}.{_printable(name)}".lstrip("."))
        where = f"{path}.{field.name}" if path else field.name
        if field.name in given:
            raise Invalid("given twice", field=where)
        if value is None:
            continue
        if field.containing_oneof and (rival := message.WhichOneof(field.containing_oneof.name)):
            raise Invalid(f"cannot be given together with {rival}", field=where)
        given.add(field.name)
        _set(message, field, value, where)


def _hint(name: str, message: Message) -> str:
    known = message.DESCRIPTOR.fields_by_name
    nearest = difflib.get_close_matches(name.lower(), known, n=1)
    return f"did you mean {nearest[0]}?" if nearest else f"the fields are {', '.join(known)}"


def _set(message: Message, field: Any, value: object, path: str) -> None:
    if not field.is_repeated:
        if field.message_type:
            _nested(getattr(message, field.name), value, path)
        else:
            setattr(message, field.name, _scalar(value, field, path))
    elif field.message_type and field.message_type.GetOptions().map_entry:
        _parse({field.name: value}, message, path)
    elif isinstance(value, list) and len(value) > _HOPELESSLY_MANY:
        raise Invalid(f"has {len(value):,} items, far more than any list may hold", field=path)
    else:
        items = getattr(message, field.name)
        for n, each in enumerate(value if isinstance(value, list) else [value]):
            if field.message_type:
                _nested(items.add(), each, f"{path}[{n}]")
            else:
                items.append(_scalar(each, field, f"{path}[{n}]"))


def _nested(message: Message, value: object, path: str) -> None:
    match message.DESCRIPTOR.full_name:
        case "google.protobuf.Struct":
            _parse(value, message, path)
        case "google.protobuf.Timestamp":
            _parse(_time(value, path), message, path)
        case "google.protobuf.Value":
            _parse(_literal(value, path), message, path)
        case _:
            _fill(message, value, path)


def _parse(value: Any, message: Message, path: str) -> None:
    try:
        json_format.ParseDict(value, message)
    except json_format.ParseError as error:
        raise Invalid(str(error).splitlines()[0], field=path) from error


def _scalar(value: object, field: Any, path: str) -> object:
    if field.type == FieldDescriptor.TYPE_STRING:
        return _text(value, path)
    return _enum(value, field.enum_type, path) if field.enum_type else _converted(value, field, path)


def _enum(value: object, enum: Any, path: str) -> int:
    given = _text(value, path)
    number = _enum_numbers(enum).get(_plain(given))
    if number is None or given.startswith("-"):
        choices = ", ".join(name for number, name in short_names(enum).items() if number)
        raise Invalid(f"{_printable(given)!r} is not one of {choices}", field=path)
    return number


def _text(value: object, path: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise Invalid("expected text in quotes", field=path)
    try:
        return str(value).encode().decode()
    except UnicodeEncodeError:
        raise Invalid("holds half of a character, or bytes that are not UTF-8", field=path) from None


def _converted(value: object, field: Any, path: str) -> object:
    """A number, a boolean or bytes, as Protobuf reads it into a message of its own."""
    alone = message_factory.GetMessageClass(field.containing_type)()
    try:
        json_format.ParseDict({field.name: [value] if field.is_repeated else value}, alone)
    except json_format.ParseError:
        expected = _EXPECTED.get(field.type, "a whole number in range")
        raise Invalid(f"expected {expected}", field=path) from None
    return getattr(alone, field.name)[0] if field.is_repeated else getattr(alone, field.name)


def _time(value: object, path: str) -> str:
    given = _text(value, path).strip()
    # fromisoformat takes any character between date and time, and so reads 1801011200000 as a day in 1801.
    if _ISO_DATE.match(given):
        with suppress(ValueError, OverflowError):
            time = datetime.fromisoformat(given.upper().replace(" UTC", "Z"))
            return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat()
    raise Invalid(f"{_printable(given)!r} is not a time such as 2027-03-01 or 2027-03-01T09:00:00Z", field=path)


def _literal(value: object, path: str) -> object:
    if isinstance(value, str):
        return _text(value, path)
    if isinstance(value, int) and abs(value) > _LARGEST_EXACT_INTEGER:
        raise Invalid('too large to travel as a number; put it in quotes and add "datatype": "integer"', field=path)
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise Invalid("expected text, a finite number, true or false", field=path)
    if isinstance(value, _Rounded):
        raise Invalid(
            'has too many digits to travel as a number; put it in quotes and add "datatype": "decimal"', field=path
        )
    return value


@cache
def _fields(descriptor: Any) -> dict[str, Any]:
    return {name: field for field in descriptor.fields for name in (field.name, _plain(field.name))}


@cache
def _enum_numbers(enum: Any) -> dict[str, int]:
    """By every spelling: the short name, the full name and the number."""
    spellings = {number: (name, enum.values_by_number[number].name) for number, name in short_names(enum).items()}
    return {"": 0} | {_plain(name): number for number, names in spellings.items() for name in (*names, str(number))}


def _plain(name: str) -> str:
    return name.strip().lower().replace("_", "").replace("-", "").replace(" ", "")


def _printable(text: str) -> str:
    return text[:60].encode(errors="replace").decode()
