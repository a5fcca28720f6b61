"""What some sample events have in common."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

from veche_ontology.language.datatypes import DATATYPES

DEEPEST = 8

_LOOKS = {
    "date": re.compile(r"\d{4}-\d\d-\d\d"),
    "dateTime": re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d.*"),
    "decimal": re.compile(r"-?(?:0|[1-9]\d*)\.\d\d"),  # Money. Other digits in quotes are often a code or a version.
}
# A whole number counts as a decimal, since the next event's may have a fraction.
_KINDS = {
    **dict.fromkeys((int, float, Decimal), "decimal"),
    bool: "boolean",
    UUID: "string",
    datetime: "dateTime",
    date: "date",
    time: "time",
    timedelta: "duration",
}


@dataclass
class Shape:
    """All that stood at one path. The items of a list count as values of the list's path."""

    # XSD's names of datatypes, "object", and "other" for what no fact can hold.
    kinds: set[str] = field(default_factory=set)
    fields: dict[str, "Shape"] = field(default_factory=dict)
    is_list: bool = False
    has_gaps: bool = False
    has_text: bool = False
    objects: int = 0
    given: int = 0

    @property
    def kind(self) -> str:
        """Values of several datatypes are read as text. Empty if the samples do not show what it holds."""
        if len(self.kinds) == 1:
            return "" if "other" in self.kinds else min(self.kinds)
        return "" if not self.kinds or self.kinds & {"object", "other"} else "string"

    @property
    def is_readable(self) -> bool:
        """Whether it gives any fact."""
        return any(each.is_readable for each in self.fields.values()) if self.kind == "object" else bool(self.kind)

    def lacks(self, name: str) -> bool:
        """Whether some sample goes without this field."""
        return self.fields[name].has_gaps or self.fields[name].given < self.objects


def shape_of(events: Iterable[object]) -> Shape:
    shape = Shape()
    for event in events:
        _add(shape, event, 0)
    return shape


def _add(shape: Shape, value: object, depth: int) -> None:
    shape.given += 1
    shape.is_list |= isinstance(value, list)
    for item in value if isinstance(value, list) else [value]:
        if item is None:
            shape.has_gaps = True
        elif isinstance(item, dict) and depth < DEEPEST:
            shape.kinds.add("object")
            shape.objects += 1
            for name, inner in item.items():
                _add(shape.fields.setdefault(name, Shape()), inner, depth + 1)
        elif isinstance(item, str):
            shape.kinds.add(_kind_of_text(item))
            shape.has_text |= not item.isdecimal()
        else:
            shape.kinds.add(_KINDS.get(type(item), "other"))


def _kind_of_text(text: str) -> str:
    for kind, look in _LOOKS.items():
        with suppress(ValueError):
            if look.fullmatch(text):
                DATATYPES[kind].read(text)
                return kind
    return "string"
