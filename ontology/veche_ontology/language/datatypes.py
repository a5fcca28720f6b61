"""The datatypes of OWL 2: which values each holds, and how its values are spelt."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from math import inf
from xml.etree.ElementTree import ParseError, canonicalize

from veche_ontology.language import times
from veche_ontology.language.values import FALSE, NUMBER, TRUE, Literal, Term, number, text, written

_NUMBER = re.compile(rf"{NUMBER}|[+-]?INF").fullmatch
_BOOLEANS = {"true": TRUE, "1": TRUE, "false": FALSE, "0": FALSE}
_TEXT_FORMS = {
    "normalizedString": re.compile(r"[^\t\n\r]*"),
    "token": re.compile(r"(?:[^\t\n\r ]+(?: [^\t\n\r ]+)*)?"),
    "language": re.compile(r"[a-zA-Z]{1,8}(?:-[a-zA-Z0-9]{1,8})*"),
    "NMTOKEN": re.compile(r"[\w.:\x80-\U0010ffff-]+"),
    "Name": re.compile(r"(?![\d.-])[\w.:\x80-\U0010ffff-]+"),
    "NCName": re.compile(r"(?![\d.-])[\w.\x80-\U0010ffff-]+"),
}
_CANONICAL: dict[str, Callable[[str], str]] = {
    "hexBinary": str.upper,
    "base64Binary": lambda lexical: "".join(lexical.split()),
    "XMLLiteral": lambda lexical: canonicalize(f"<x>{lexical}</x>").removeprefix("<x>").removesuffix("</x>"),
}
_DURATION_LACKS = {"yearMonthDuration": "rest", "dayTimeDuration": "months"}
_EXAMPLES = {
    "number": "1200.5",
    "whole number": "1200",
    "boolean": "true",
    "date": "2027-03-01",
    "dateTime": "2027-03-01T09:00:00Z",
    "time": "09:00:00",
    "duration": "P1DT12H",
    "yearMonthDuration": "P1Y6M",
}


@dataclass(frozen=True)
class Datatype:
    name: str
    kind: str
    low: float = -inf
    high: float = inf

    def holds(self, term: Term) -> bool:
        if isinstance(term, Literal):
            if self.name in _TEXT_FORMS:
                return term.kind == "string" and bool(_TEXT_FORMS[self.name].fullmatch(term.value))
            if term.kind == "duration" and self.name in _DURATION_LACKS:
                return not getattr(term.value, _DURATION_LACKS[self.name])
            return self.kind in ("any", term.kind) or (self.kind == "text" and term.kind.startswith(("@", "string")))
        if isinstance(term, int) and self.kind == "whole number":
            return self.low <= term <= self.high
        return isinstance(term, int | Decimal) and self.kind in ("any", "number")

    def read(self, lexical: str) -> Term:
        """Raises ValueError, with a message for the writer."""
        if self.kind in ("string", "text", "any"):
            return text(lexical)
        try:
            return self.checked(self._value(lexical.strip()))
        except (ValueError, LookupError, OverflowError, ParseError):
            raise self._refusal(repr(lexical[:80])) from None

    def checked(self, term: Term) -> Term:
        if not self.holds(term):
            raise self._refusal(written(term)[:80])
        return term

    def _value(self, lexical: str) -> Term:
        if self.kind in times.KINDS:
            return Literal(self.kind, times.read(self.kind, lexical))
        if self.kind == "boolean":
            return _BOOLEANS[lexical.lower()]
        if self.kind.endswith("number"):
            return number(Decimal(lexical)) if _NUMBER(lexical) else None
        return Literal(self.kind, _CANONICAL.get(self.name, str)(lexical))

    def _refusal(self, shown: str) -> ValueError:
        if (self.low, self.high) != (-inf, inf):
            return ValueError(f"{shown} is not a valid {self.name}, a whole number from {self.low} to {self.high}")
        example = _EXAMPLES.get(self.name) or _EXAMPLES.get(self.kind)
        return ValueError(f"{shown} is not a valid {self.name}" + (f", such as {example}" if example else ""))


def _all() -> list[Datatype]:
    kinds = {
        "any": "Literal",
        "text": "PlainLiteral langString",
        "string": "string normalizedString token language Name NCName NMTOKEN anyURI",
        "number": "decimal double float real rational",
        "whole number": "integer",
        "boolean": "boolean",
        "date": "date",
        "dateTime": "dateTime dateTimeStamp",
        "time": "time",
        "duration": "duration dayTimeDuration yearMonthDuration",
    }
    ranges: dict[str, tuple[float, float]] = {
        "nonNegativeInteger": (0, inf),
        "positiveInteger": (1, inf),
        "nonPositiveInteger": (-inf, 0),
        "negativeInteger": (-inf, -1),
    }
    for name, bits in {"byte": 8, "short": 16, "int": 32, "long": 64}.items():
        ranges[name] = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        ranges[f"unsigned{name.title()}"] = (0, 2**bits - 1)
    opaque = ("hexBinary", "base64Binary", "gYear", "gYearMonth", "gMonth", "gMonthDay", "gDay")
    return [
        *(Datatype(name, kind) for kind, names in kinds.items() for name in names.split()),
        *(Datatype(name, "whole number", *bounds) for name, bounds in ranges.items()),
        *(Datatype(name, f"xsd:{name}") for name in opaque),
        Datatype("XMLLiteral", "rdf:XMLLiteral"),
    ]


DATATYPES = {datatype.name: datatype for datatype in _all()}
_STANDARD = re.compile(r"(?:xsd:|rdfs?:|owl:|<?http://www\.w3\.org/[^#]*#)?(\w+)>?").fullmatch


def spelt_quantity(lexical: str) -> Term:
    """The number, date, time or duration that the text spells, or else None."""
    for kind in ("decimal", *times.KINDS):
        with suppress(ValueError):
            return DATATYPES[kind].read(lexical)
    return None


def standard_datatype(name: str) -> Datatype | None:
    """Takes "date", "xsd:date" or the IRI."""
    found = _STANDARD(name)
    return DATATYPES.get(found[1]) if found else None
