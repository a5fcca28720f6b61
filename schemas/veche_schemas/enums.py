"""Enum values by the short names that people use: `fact` for KIND_FACT."""

from collections.abc import Mapping
from functools import cache

from google.protobuf.descriptor import EnumDescriptor
from google.protobuf.message import Message


@cache
def short_names(enum: EnumDescriptor) -> Mapping[int, str]:
    prefix = enum.values[0].name.removesuffix("UNSPECIFIED")
    return {value.number: value.name.removeprefix(prefix).lower() for value in enum.values}


def short_name(message: Message, field: str) -> str:
    """`short_name(result, "status")` is "answered". A value from a newer release is given as its number."""
    number = getattr(message, field)
    enum = message.DESCRIPTOR.fields_by_name[field].enum_type
    assert isinstance(enum, EnumDescriptor), f"{field} is not an enum"
    return short_names(enum).get(number, str(number))
