"""From the values of an event to those of facts, typed by the ontology. Each function raises ValueError."""

from base64 import b64encode
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

from veche_ontology.language import times
from veche_ontology.language.datatypes import DATATYPES, Datatype
from veche_ontology.language.values import FALSE, TRUE, number, plain
from veche_pipeline.formats.unreadable import kind_of
from veche_pipeline.teams.inputs.config import TimeUnit
from veche_schemas.v1.rules_pb2 import Fact

_EXACT_BELOW = 2**53
_TEXT_KINDS = ("string", "text")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECONDS: dict[TimeUnit, int | Decimal] = {
    "days": 86_400_000_000,
    "seconds": 1_000_000,
    "milliseconds": 1000,
    "microseconds": 1,
    "nanoseconds": Decimal("0.001"),
}


def as_text(value: object) -> str:
    """An id, a name or a text. The number 7 and the text "7" are the same id."""
    if type(value) is str:
        if not value.isascii():
            _check_characters(value)
        return value
    if type(value) is int or isinstance(value, UUID):
        return str(value)
    if isinstance(value, Decimal | float):
        return plain(number(value))
    if isinstance(value, date | time):
        return times.write("time", value)
    raise ValueError(f"expected text or a number, but found {kind_of(value)}")


def _check_characters(text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("holds half of a character, or bytes that are not UTF-8") from None


class ValueWriter:
    """Writes the values of one property. Equal values give equal facts, whichever format they came in."""

    def __init__(self, datatypes: Sequence[Datatype], unit: TimeUnit | None) -> None:
        self._datatypes = datatypes
        self._kind = datatypes[0].kind if datatypes else "any"
        self._unit = unit
        self._takes_infinity = any(each.name in ("double", "float") for each in datatypes)

    def write(self, fact: Fact, value: object) -> None:
        if type(value) is str:
            self._text(fact, as_text(value))
        elif type(value) is bool:
            self._boolean(fact, value)
        elif isinstance(value, int | Decimal | float):
            self._number(fact, value if isinstance(value, int) else number(value))
        elif isinstance(value, date | time | timedelta):
            self._time(fact, value)
        elif isinstance(value, bytes) and self._kind in ("xsd:hexBinary", "xsd:base64Binary"):
            self._text(fact, value.hex() if self._kind == "xsd:hexBinary" else b64encode(value).decode())
        elif isinstance(value, UUID):
            self._text(fact, str(value))
        else:
            raise ValueError(f"expected a value, but found {kind_of(value)}")

    def _text(self, fact: Fact, text: str) -> None:
        if self._unit and text.lstrip("-").isdecimal():
            return self._number(fact, number(Decimal(text)))
        if self._datatypes:
            term = self._datatypes[0].read(text)
            if isinstance(term, int | Decimal):
                return self._number(fact, term)
            for datatype in self._datatypes:
                datatype.checked(term)
        fact.value.string_value = text
        return None

    def _boolean(self, fact: Fact, value: bool) -> None:
        if self._kind in _TEXT_KINDS:
            return self._text(fact, str(value).lower())
        for datatype in self._datatypes:
            datatype.checked(TRUE if value else FALSE)
        fact.value.bool_value = value
        return None

    def _number(self, fact: Fact, value: int | Decimal) -> None:
        if self._kind in _TEXT_KINDS:
            return self._text(fact, plain(value))
        if isinstance(value, Decimal) and value.is_infinite() and not self._takes_infinity:
            raise ValueError("is infinite, which only an xsd:double or an xsd:float can be")
        if self._kind in times.KINDS:
            return self._time(fact, self._counted(value))
        if self._kind == "boolean" and value in (0, 1):
            return self._boolean(fact, bool(value))
        for datatype in self._datatypes:
            datatype.checked(value)
        if -_EXACT_BELOW < value < _EXACT_BELOW and (type(value) is int or Decimal(repr(float(value))) == value):
            fact.value.number_value = float(value)
        else:
            fact.value.string_value, fact.datatype = plain(number(Decimal(value))), "decimal"
        return None

    def _counted(self, count: int | Decimal) -> date | time | timedelta:
        if not self._unit:
            raise ValueError(f"is a number, so the input needs a `unit`, such as milliseconds, to read a {self._kind}")
        try:
            span = timedelta(microseconds=int(count * _MICROSECONDS[self._unit]))
            if self._kind == "duration":
                return span
            moment = _EPOCH + span
        except OverflowError:
            raise ValueError(f"is too large to be a {self._kind} in {self._unit}") from None
        return moment.date() if self._kind == "date" else moment.time() if self._kind == "time" else moment

    def _time(self, fact: Fact, value: date | time | timedelta) -> None:
        if isinstance(value, timedelta):
            kind, lexical = "duration", times.write("duration", times.Duration(0, value))
        else:
            kind = "dateTime" if isinstance(value, datetime) else "date" if isinstance(value, date) else "time"
            lexical = times.write(kind, value)
        if self._kind == "any":
            DATATYPES[kind].read(lexical)
            fact.datatype = kind
        self._text(fact, lexical)
