"""How Kafka Connect and Debezium write a column's value: decimals in base64, dates as counts, and placeholders."""

import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import wraps
from typing import Any, TypeVar

# A schema as Connect's JSON converter writes it.
Schema = dict[str, Any]
T = TypeVar("T")

_KEPT_SCHEMAS = 64
_UNAVAILABLE = "__debezium_unavailable_value"
# As text, as bytes, and as an array of UUIDs has it.
_PLACEHOLDERS = (
    *(_UNAVAILABLE, _UNAVAILABLE.encode(), b64encode(_UNAVAILABLE.encode()).decode()),
    *([_UNAVAILABLE], list(_UNAVAILABLE.encode()), ["b68a35a7-17ad-35b3-af2a-ae46edb4545a"]),
    {_UNAVAILABLE: _UNAVAILABLE},
)
_TEXT_PLACEHOLDERS = frozenset(each for each in _PLACEHOLDERS if isinstance(each, str))
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_RAW = frozenset({int, str, bytes, list, dict})
_MOST_DAYS = 3_000_000
_USUAL_SECONDS = range(315_532_800, 7_258_118_400)
_BASE64_NUMBER = re.compile(
    r"(?![+-]?\d+(?:[eE][+-]?\d+)?$)(?:[A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]{2}"
).fullmatch
_VARIABLE_DECIMAL = "io.debezium.data.VariableScaleDecimal"


def unwrapped(event: object) -> tuple[object, Schema | None]:
    """The payload and its schema, if Connect's JSON converter wrapped the event. Otherwise the event as it is."""
    if type(event) is dict and len(event) == 2 and "payload" in event and "schema" in event:
        return event["payload"], event["schema"] if isinstance(event["schema"], dict) else None
    return event, None


def _once_for_each(read: Callable[[Any], T]) -> Callable[[Any], T]:
    """Events share their schema, which cannot be hashed. The cache keeps it, so that no other can get its id."""
    known: dict[int, tuple[Any, T]] = {}

    @wraps(read)
    def cached(schema: Any) -> T:
        if (found := known.get(id(schema))) is None:
            if len(known) >= _KEPT_SCHEMAS:
                known.clear()
            found = known[id(schema)] = schema, read(schema)
        return found[1]

    return cached


@_once_for_each
def schema_from_avro(written: Any) -> Schema:
    """The same schema as the JSON converter would write it. The Avro converter keeps Connect's names beside its own."""
    return _from_avro(written, {})


def _from_avro(avro: Any, named: dict[str, Schema]) -> Schema:
    if isinstance(avro, list):
        branches = [_from_avro(each, named) for each in avro if each != "null"]
        return branches[0] if len(branches) == 1 else {}
    if not isinstance(avro, dict):
        return named.get(avro.rpartition(".")[2], {})
    schema = {"name": avro.get("connect.name", ""), "parameters": avro.get("connect.parameters")}
    if "items" in avro:
        schema |= {"type": "array", "items": _from_avro(avro["items"], named)}
    elif "fields" in avro:
        fields = [_from_avro(each["type"], named) | {"field": each["name"]} for each in avro["fields"]]
        named[avro["name"].rpartition(".")[2]] = schema = schema | {"type": "struct", "fields": fields}
    return schema


def is_unavailable(value: object) -> bool:
    """PostgreSQL leaves a long value out of its log if the update did not change it."""
    if type(value) is str:
        return value in _TEXT_PLACEHOLDERS
    return isinstance(value, list | bytes | dict) and value in _PLACEHOLDERS


@_once_for_each
def field_schemas(schema: object) -> dict[str, Schema]:
    """Those of a struct, by name."""
    fields = schema.get("fields") if isinstance(schema, dict) else None
    found = (field for field in fields if isinstance(field, dict)) if isinstance(fields, list) else ()
    return {str(field.get("field")): field for field in found}


def decoded(value: Any, schema: Schema) -> object:
    """A value as its Connect schema describes it, such as a date for a count of days. Raises ValueError."""
    try:
        if type(value) not in _RAW or is_unavailable(value):
            return value  # Avro's own logical types are decoded already.
        if convert := LOGICAL_TYPES.get(schema.get("name", "")):
            return convert(value, schema)
        if schema.get("type") == "array":
            return [decoded(item, schema["items"]) for item in value]
        if schema.get("type") == "struct":
            return value | {name: decoded(value.get(name), inner) for name, inner in field_schemas(schema).items()}
        return b64decode(value, validate=True) if schema.get("type") == "bytes" and type(value) is str else value
    except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError):
        raise ValueError("does not fit the event's own schema, or is out of range") from None


def scaled(unscaled: str | bytes, scale: int) -> Decimal:
    """Connect's decimal: a big-endian integer, which JSON has in base64. Raises ValueError."""
    data = b64decode(unscaled, validate=True) if isinstance(unscaled, str) else unscaled
    return Decimal(f"{int.from_bytes(data, signed=True)}E{-scale}")


def _decimal(value: Any, schema: Schema) -> object:
    """With `decimal.format=numeric` it is a number already."""
    return scaled(value, int(schema["parameters"]["scale"])) if isinstance(value, str | bytes) else value


def _date(days: int, _: Schema) -> date:
    return (_EPOCH + timedelta(days=days)).date()


def _spans(per_second: int) -> Callable[[int, Schema], timedelta]:
    return lambda count, _: timedelta(microseconds=int(count) * 1_000_000 // per_second)


def _moments(per_second: int) -> Callable[[int, Schema], datetime]:
    """Debezium reads a timestamp without a zone as UTC."""
    span = _spans(per_second)
    return lambda count, schema: _EPOCH + span(count, schema)


def _times_of_day(per_second: int) -> Callable[[int, Schema], object]:
    moment = _moments(per_second)
    return lambda count, schema: moment(count, schema).time()


def assumed_decimal(value: object, scale: int | None = None) -> object:
    """Raises ValueError. Base64 does not say where the decimal point is."""
    if isinstance(value, dict) and value.keys() == {"scale", "value"}:
        return decoded(value, {"name": _VARIABLE_DECIMAL})
    if scale is not None:
        return decoded(value, {"name": f"{_CONNECT}.Decimal", "parameters": {"scale": scale}})
    if type(value) is str and _BASE64_NUMBER(value):
        advice = "Give the input the column's `scale`, or set the connector's decimal.handling.mode to string."
        raise ValueError(f"seems to be a decimal in base64, and the event has no schema to give its scale. {advice}")
    return value


def _assumed_date(value: object) -> object:
    return decoded(value, {"name": f"{_TIME}.Date"}) if type(value) is int and abs(value) < _MOST_DAYS else value


def _assumed_moment(value: object) -> object:
    """The column's precision decides the unit. At most one unit gives a year from 1980 to 2200."""
    if type(value) is not int:
        return value
    units = (each for each in _PRECISIONS.values() if value // each in _USUAL_SECONDS)
    return next((_moments(per_second)(value, {}) for per_second in units), value)


# By the kind of a property's range, how to read a column without a schema. What is left as it is needs a `unit`.
ASSUMED: dict[str, Callable[[object], object]] = {
    "number": assumed_decimal,
    "whole number": assumed_decimal,
    "date": _assumed_date,
    "dateTime": _assumed_moment,
}
_CONNECT, _TIME = "org.apache.kafka.connect.data", "io.debezium.time"
_PRECISIONS = {"": 10**3, "Micro": 10**6, "Nano": 10**9}
LOGICAL_TYPES: dict[str, Callable[[Any, Schema], object]] = {
    f"{_CONNECT}.Decimal": _decimal,
    _VARIABLE_DECIMAL: lambda value, _: scaled(value["value"], value["scale"]),
    f"{_CONNECT}.Date": _date,
    f"{_CONNECT}.Time": _times_of_day(10**3),
    f"{_CONNECT}.Timestamp": _moments(10**3),
    f"{_TIME}.Date": _date,
    **{f"{_TIME}.{name}Time": _times_of_day(each) for name, each in _PRECISIONS.items()},
    **{f"{_TIME}.{name}Timestamp": _moments(each) for name, each in _PRECISIONS.items()},
    **{f"{_TIME}.{name}Duration": _spans(each) for name, each in _PRECISIONS.items()},
}
