"""The terms that facts are made of. Two terms are equal exactly when they denote the same value.

An individual is its name, a `str`. A number of any XSD type is an `int` or, with a fraction, a `Decimal`.
Every other value is a `Literal`.
"""

import re
import unicodedata
from dataclasses import dataclass, field
from decimal import Decimal
from json.encoder import encode_basestring
from typing import Any, NamedTuple, TypeAlias

from veche_ontology.language import times

MAX_EXPONENT = 400
QUOTES = "'‘’‚“”„«»「」＂"
"""Those that people type by mistake for the straight double quote. No bare name starts with one."""
NAME = rf"""(?![{QUOTES}])[^\s(),^"<>?\#∧→“”]+"""
NUMBER = r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]{1,9})?"
_BOOLEANS = ("true", "false")
INTERMEDIATE = "?__"
"""How the variables start that hold the parts of a formula. No answer shows them."""
_KINDS = {"string": "text", "boolean": "a boolean", "dateTime": "a date with a time"}
_READS_AS_NAME = re.compile(rf"(?!(?:{NUMBER}|true|false)$){NAME}|<[^<>]*>").fullmatch


class Literal(NamedTuple):
    kind: str
    """"string", "boolean", a kind in `times`, a language such as "@en", or the name of another datatype."""
    value: Any


class Variable(str):
    """Spelt with its "?". No individual's name starts with one, so `binding.get(term, term)` resolves any term."""

    __slots__ = ()


@dataclass(eq=False)
class Unknown:
    """Stands for any individual or value in a hypothesis. Nothing is known of it but what was assumed."""

    name: str
    bounds: list[tuple[str, "Term"]] = field(default_factory=list)
    """Assumed comparisons, such as ("greaterThan", 5)."""


Number: TypeAlias = int | Decimal
Term: TypeAlias = str | Number | Literal | Unknown | None
"""None fills the object's place in a statement about a class."""

TRUE = Literal("boolean", True)
FALSE = Literal("boolean", False)


def text(value: str) -> Literal:
    # A third of the time to read a fact would go to Literal's own constructor.
    return tuple.__new__(Literal, ("string", value if value.isascii() else unicodedata.normalize("NFC", value)))


def number(value: Decimal | float) -> Number:
    """A float counts as the decimal that it prints as, so that 0.1 + 0.2 is 0.3."""
    exact = value if isinstance(value, Decimal) else Decimal(repr(value))
    if exact.is_nan():
        raise ValueError("NaN is not a number that rules can compare")
    if exact.is_infinite():
        return exact
    if exact and abs(exact.adjusted()) > MAX_EXPONENT:
        raise ValueError(f"numbers must lie between 1e-{MAX_EXPONENT} and 1e{MAX_EXPONENT} in size")
    return int(exact) if exact == exact.to_integral_value() else exact


def is_intermediate(term: Term) -> bool:
    return type(term) is Variable and term.startswith(INTERMEDIATE)


def kind_in_words(term: Term) -> str:
    """Such as "a number". It tells nothing of the value itself."""
    if not isinstance(term, Literal):
        return "an individual" if isinstance(term, str) else "a number"
    if term.kind.startswith("@"):
        return f"text in the language {term.kind[1:]}"
    return _KINDS.get(term.kind) or (f"a {term.kind}" if term.kind in times.KINDS else f"a value of type {term.kind}")


def plain(term: Term) -> str:
    """A term as an answer gives it: without quotes or datatype."""
    if isinstance(term, Literal):
        if term.kind in times.KINDS:
            return times.write(term.kind, term.value)
        return str(term.value).lower() if term.kind == "boolean" else str(term.value)
    if isinstance(term, Decimal):
        return f"{term:f}".rstrip("0") if term.is_finite() else str(term).replace("Infinity", "INF")
    return term.name if isinstance(term, Unknown) else str(term)


def written(term: Term) -> str:
    """A term in the syntax of rules."""
    if type(term) is str:
        return term if (term.isidentifier() and term not in _BOOLEANS) or _READS_AS_NAME(term) else f"<{term}>"
    if type(term) is int or type(term) is Variable:
        return str(term)
    if not isinstance(term, Literal) or term.kind == "boolean":
        return plain(term)
    quoted = encode_basestring(plain(term))
    if term.kind == "string":
        return quoted
    if term.kind.startswith("@"):
        return quoted + term.kind
    return f"{quoted}^^xsd:{term.kind}" if term.kind in times.KINDS else f"{quoted}^^{term.kind}"
