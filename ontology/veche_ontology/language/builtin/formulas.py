"""Comparisons and arithmetic as people write them, such as `?gross = ?net * 1.19` and `?paid - ?due > 30`."""

import operator
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from typing import NamedTuple

from veche_ontology.language.builtin.arithmetic import dividing, exactly
from veche_ontology.language.builtin.catalogue import BUILTINS
from veche_ontology.language.builtin.dates import add_durations, between, shift
from veche_ontology.language.builtin.definition import Builtin, as_kind, as_number, function
from veche_ontology.language.times import Duration
from veche_ontology.language.values import Literal, Term

QUANTITY = "quantity"
"""The kind of what can be added: a number, a date, a time or a duration."""
PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2}

_ON_NUMBERS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": dividing(operator.truediv)}
_SIGNS = {
    "equal": "= ==",
    "notEqual": "!= <> ≠",
    "lessThan": "<",
    "lessThanOrEqual": "<= ≤",
    "greaterThan": ">",
    "greaterThanOrEqual": ">= ≥",
}


def _written_with(sign: str, builtin: Builtin) -> Builtin:
    return replace(builtin, form=f"{{}} {sign} {{}}", inverse=builtin.inverse and _written_with(sign, builtin.inverse))


COMPARISONS = {
    sign: _written_with(signs.split()[0], BUILTINS[f"swrlb:{name}"])
    for name, signs in _SIGNS.items()
    for sign in signs.split()
}


class Operation(NamedTuple):
    sign: str
    left: "Operation | Term"
    right: "Operation | Term"


def formula(operation: Operation) -> tuple[Builtin, tuple[Term, ...]]:
    """A built-in whose first argument is the result, and the terms that are its other arguments."""
    terms, kinds = zip(*_operands(operation), strict=True)
    builtin = function("a formula", lambda *values: exactly(lambda: _value(operation, iter(values))), len(terms))
    result = "decimal" if operation.sign in "*/" else ""
    return replace(builtin, kinds=(result, *kinds), form=f"{{}} = {_form(operation)}"), terms


def _operands(operation: Operation) -> Iterator[tuple[Term, str]]:
    for part in (operation.left, operation.right):
        if isinstance(part, Operation):
            yield from _operands(part)
        else:
            yield part, "decimal" if operation.sign in "*/" else QUANTITY


def _form(part: Operation | Term, needed: int = 0) -> str:
    """Brackets go round an operation that binds less tightly than `needed`."""
    if not isinstance(part, Operation):
        return "{}"
    own = PRECEDENCE[part.sign]
    form = f"{_form(part.left, own)} {part.sign} {_form(part.right, own + 1)}"
    return f"({form})" if own < needed else form


def _value(part: Operation | Term, values: Iterator[Term]) -> Term:
    if not isinstance(part, Operation):
        return next(values)
    left, right = _value(part.left, values), _value(part.right, values)
    if part.sign in "+-" and Literal in (type(left), type(right)):
        return _on_times(1 if part.sign == "+" else -1, left, right)
    result: Decimal = _ON_NUMBERS[part.sign](Decimal(as_number(left)), Decimal(as_number(right)))
    return result


def _on_times(sign: int, left: Term, right: Term) -> Term:
    """Beside a date a number counts days, and so does the gap between two dates. Other gaps are durations."""
    kinds = [term.kind if isinstance(term, Literal) else "number" for term in (left, right)]
    if kinds == ["duration", "duration"]:
        return add_durations(sign, left, right)
    if sign > 0 and kinds[0] in ("number", "duration"):
        left, right, kinds = right, left, kinds[::-1]
    if not isinstance(left, Literal):
        raise TypeError(left)
    if kinds[1] == "number":
        as_kind(left, "date", "dateTime")
        if (days := as_number(right)) % 1 and kinds[0] == "date":
            raise ValueError("a date moves only by whole days")
        return shift(sign, left, Literal("duration", Duration(0, timedelta(days=float(days)))))
    if sign > 0 or kinds[1] == "duration":
        return shift(sign, left, right)
    gap = between(left, right)
    return int(as_kind(gap, "duration").rest.days) if kinds == ["date", "date"] else gap
