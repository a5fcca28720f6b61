"""Confluent's wire format: a message names its schema in its first bytes, or in a header."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from veche_schemas.errors import Invalid

Headers = Sequence[tuple[str, bytes | None]]

SCHEMA_HEADER = "__value_schema_id"

_LENGTHS = {0: 5, 1: 17}  # By the first byte: with a schema's id, or with its GUID.
_LONGEST_INDEXES = 100


class Frame(NamedTuple):
    schema_id: int | str
    rest: bytes
    """The payload. For Protobuf, the message's indexes come first."""


def frame_in_headers(value: bytes, headers: Headers) -> Frame | None:
    for name, content in headers:
        if name == SCHEMA_HEADER and content:
            schema_id, indexes = read_frame(content)
            return Frame(schema_id, indexes + value)
    return None


def read_frame(value: bytes) -> Frame:
    """Raises Invalid."""
    length = _LENGTHS.get(value[0]) if value else None
    if length is None or len(value) < length:
        raise Invalid("the message lacks Confluent's framing; to read bare messages, give the input a `schema`")
    named = value[1:length]
    return Frame(str(UUID(bytes=named)) if value[0] else int.from_bytes(named), value[length:])


def framed(schema_id: int, payload: bytes) -> bytes:
    return b"\0" + schema_id.to_bytes(4) + payload


def bare_protobuf(value: bytes) -> bytes:
    """A Protobuf message without Confluent's framing, if it has any. Raises Invalid."""
    return split_indexes(read_frame(value).rest)[1] if value[:1] == b"\0" else value


def split_indexes(rest: bytes) -> tuple[tuple[int, ...], bytes]:
    """Where a Protobuf message stands in its file, and its bytes. Raises Invalid."""
    if rest[:1] == b"\0":
        return (0,), rest[1:]
    numbers: list[int] = []
    number = shift = 0
    for at, byte in enumerate(rest[:_LONGEST_INDEXES]):
        number, shift = number | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            if number & 1:  # They are zigzag-encoded, and none may be negative.
                break
            numbers.append(number >> 1)
            number = shift = 0
            if len(numbers) > numbers[0]:
                return tuple(numbers[1:]) or (0,), rest[at + 1 :]
    raise Invalid("the message's Confluent framing does not say which Protobuf message it holds")
