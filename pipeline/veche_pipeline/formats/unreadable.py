"""What stands in an event for a value that could not be decoded."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Unreadable:
    """It makes the event invalid only if the input reads its field."""

    what: str
    """Such as "a date out of range"."""


_KINDS = {dict: "an object", list: "a list", bool: "true or false", bytes: "bytes", str: "text", type(None): "null"}


def kind_of(value: object) -> str:
    """Such as "a list", for a message that must not repeat the value."""
    return value.what if isinstance(value, Unreadable) else _KINDS.get(type(value), "a single value")
