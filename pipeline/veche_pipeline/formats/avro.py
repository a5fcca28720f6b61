"""Events in Avro, as messages and in container files."""

import json
import struct
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from functools import partial
from io import BytesIO
from typing import Any

import fastavro
from fastavro import _read_py
from fastavro.read import LOGICAL_READERS

from veche_pipeline.formats.floats import as_written
from veche_pipeline.formats.unreadable import Unreadable
from veche_schemas.errors import Invalid

_OURS = "veche-"
# fastavro has no one class for bad data or a bad schema. It raises whatever the line that meets it does.
_FAULTS = Exception


def _duration(data: bytes, *_: object) -> timedelta:
    months, days, milliseconds = struct.unpack("<III", data)
    if months:
        raise ValueError("a month has no fixed length")
    return timedelta(days=days, milliseconds=milliseconds)


def _from_nanoseconds(count: int, *_: object) -> object:
    return LOGICAL_READERS["long-timestamp-micros"](count // 1000, None, None)


def _leniently(name: str, read: Callable[..., object], data: object, writer: object, reader: object) -> object:
    try:
        return read(data, writer, reader)
    except (ValueError, ArithmeticError):
        return Unreadable(f"an Avro {name} that is malformed or out of range")


# Under names of our own, so that other users of fastavro in this process are not affected.
_READERS: dict[str, Callable[..., object]] = {
    **LOGICAL_READERS,
    "fixed-duration": _duration,
    "long-timestamp-nanos": _from_nanoseconds,
    "long-local-timestamp-nanos": _from_nanoseconds,
    "float-single": lambda data, *_: as_written(data),
}
for _key, _read in _READERS.items():
    _base, _, _name = _key.partition("-")
    LOGICAL_READERS[f"{_base}-{_OURS}{_name}"] = partial(_leniently, _name, _read)


class AvroSchema:
    def __init__(self, text: str | bytes, references: Iterable[str | bytes] = ()) -> None:
        """Each of the `references` comes after those that it needs. Raises ValueError."""
        named: dict[str, Any] = {}
        try:
            self.written: Any = json.loads(text)
            for reference in references:
                fastavro.parse_schema(_prepared(json.loads(reference)), named)
            self._parsed = fastavro.parse_schema(_prepared(self.written), named)
            if references:
                self._parsed = fastavro.parse_schema(_inlined(self._parsed, named, set()))
            recursive = _check(self._parsed, named, (), {})
        except fastavro.schema.UnknownType as error:
            raise ValueError(f"it uses the type {error.name}, and does not define it") from None
        except _FAULTS as error:
            raise ValueError(f"it is not a usable Avro schema: {error}") from None
        # The compiled reader does not count its depth, so a long enough chain of records would crash the process.
        self._read = _read_py.schemaless_reader if recursive else fastavro.schemaless_reader

    def decode(self, payload: bytes) -> object:
        """Raises Invalid."""
        stream = BytesIO(payload)
        event = self.read(stream)
        if stream.tell() != len(payload):
            raise Invalid("the message is longer than its Avro schema allows, so it was written with another")
        return event

    def read(self, stream: BytesIO) -> object:
        try:
            return self._read(stream, self._parsed, handle_unicode_errors="surrogateescape")
        except RecursionError:
            raise Invalid("the event is nested too deeply") from None
        except _FAULTS as error:
            raise Invalid(f"the message does not fit its Avro schema ({type(error).__name__})") from None


def read_container(content: bytes) -> Iterator[tuple[object, Any]]:
    """Each record of a container file, with the file's schema. Raises Invalid where the file is damaged."""
    try:
        blocks: Any = fastavro.block_reader(BytesIO(content))
        schema = AvroSchema(blocks.metadata["avro.schema"])
        for block in blocks:
            yield from ((schema.read(block.bytes_), schema.written) for _ in range(block.num_records))
    except Invalid:
        raise
    except _FAULTS as error:
        raise Invalid(f"the Avro file is damaged or cut short: {error or type(error).__name__}") from None


def _prepared(schema: Any) -> Any:
    """The same schema, with its floats and logical types left to our readers."""
    if isinstance(schema, list):
        return [*map(_prepared, schema)]
    if schema == "float" or (isinstance(schema, dict) and schema.get("type") == "float"):
        return {"type": "float", "logicalType": f"{_OURS}single"}
    if not isinstance(schema, dict):
        return schema
    changed = {key: _prepared(schema[key]) for key in ("items", "values") if key in schema}
    if "fields" in schema:
        # A default plays no part in reading, and registries accept many that fastavro would refuse.
        changed["fields"] = [{"name": each["name"], "type": _prepared(each["type"])} for each in schema["fields"]]
    if "logicalType" in schema:
        changed["logicalType"] = _OURS + schema["logicalType"]
    return schema | changed


def _inlined(schema: Any, named: dict[str, Any], defined: set[str]) -> Any:
    """One schema that needs no other: each named type is written out where it is first used."""
    if isinstance(schema, list):
        return [_inlined(each, named, defined) for each in schema]
    if isinstance(schema, str):
        return _inlined(named[schema], named, defined) if schema in named and schema not in defined else schema
    if "name" in schema:
        if schema["name"] in defined:
            return schema["name"]
        defined.add(schema["name"])
    changed = {key: _inlined(schema[key], named, defined) for key in ("items", "values") if key in schema}
    if "fields" in schema:
        changed["fields"] = [each | {"type": _inlined(each["type"], named, defined)} for each in schema["fields"]]
    return {key: value for key, value in schema.items() if not key.startswith("__")} | changed


def _check(schema: Any, named: dict[str, Any], within: tuple[str, ...], checked: dict[str, bool]) -> bool:
    """Whether a record can hold itself. Raises ValueError if a few bytes could stand for an endless list."""
    if isinstance(schema, list):
        return any([_check(each, named, within, checked) for each in schema])  # noqa: C419  # Each must be checked.
    if isinstance(schema, str):
        if schema in within or schema not in named:
            return schema in within
        return checked[schema] if schema in checked else _check(named[schema], named, within, checked)
    if "fields" in schema:
        types = [each["type"] for each in schema["fields"]]
        checked[schema["name"]] = _check(types, named, (*within, schema["name"]), checked)
        return checked[schema["name"]]
    if "items" in schema and _takes_no_bytes(schema["items"], named):
        raise ValueError("it has an array whose items can hold nothing")
    return _check(schema.get("items") or schema.get("values") or "null", named, within, checked)


def _takes_no_bytes(schema: Any, named: dict[str, Any]) -> bool:
    if isinstance(schema, str):
        return _takes_no_bytes(named[schema], named) if schema in named else schema == "null"
    if isinstance(schema, list):
        return False
    if "fields" in schema:
        return all(_takes_no_bytes(each["type"], named) for each in schema["fields"])
    return bool(schema["type"] == "null" or schema.get("size") == 0)
