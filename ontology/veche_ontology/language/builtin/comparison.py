"""Comparisons of numbers, texts, moments and durations."""

import operator
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from veche_ontology.language import times
from veche_ontology.language.builtin.definition import Builtin, as_kind, as_number, check, function
from veche_ontology.language.values import FALSE, TRUE, Literal, Term, Unknown

ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "swrlb:lessThan": operator.lt,
    "swrlb:lessThanOrEqual": operator.le,
    "swrlb:greaterThan": operator.gt,
    "swrlb:greaterThanOrEqual": operator.ge,
}
MIRRORED = dict(zip(ORDERINGS, [*list(ORDERINGS)[2:], *list(ORDERINGS)[:2]], strict=True))

# XSD orders two durations only if they end in the same order from each of these days.
_STARTS = [datetime(*month, 1, tzinfo=UTC) for month in ((1696, 9), (1697, 2), (1903, 3), (1903, 7))]


def ordered(name: str, left: Term, right: Term) -> bool:
    """Whether the comparison certainly holds. Raises TypeError or ValueError for values without an order."""
    holds = ORDERINGS[name]
    if isinstance(left, Unknown):
        return any(_implies(assumed, bound, name, right) for assumed, bound in left.bounds)
    if isinstance(right, Unknown):
        return ordered(MIRRORED[name], right, left)
    if not isinstance(left, Literal):
        return holds(as_number(left), as_number(right))
    if left.kind == "duration":
        other = as_kind(right, "duration")
        verdict, *others = {holds(times.shifted(start, left.value), times.shifted(start, other)) for start in _STARTS}
        if others:
            raise ValueError("which duration is longer depends on the month")
        return verdict
    if left.kind in ("date", "dateTime"):
        return holds(times.instant(left.value), times.instant(as_kind(right, "date", "dateTime")))
    return holds(left.value, as_kind(right, left.kind))


def _implies(assumed: str, bound: Term, wanted: str, limit: Term) -> bool:
    if assumed.removesuffix("OrEqual") != wanted.removesuffix("OrEqual"):
        return False
    return ordered(wanted, bound, limit) or (bound == limit and not assumed.endswith("OrEqual"))


def _ordering(name: str) -> Builtin:
    return replace(check(name, lambda left, right: ordered(name, left, right)), reads_unknowns=True)


EQUAL = function("swrlb:equal", lambda term: term, 1, inverse=lambda term: [(term,)])
DISTINCT = replace(check("swrlb:notEqual", operator.ne), reads_unknowns=True)
"""Compares names only. Axioms use it where the equality of two unknowns is settled afterwards."""

BUILTINS = [
    *map(_ordering, ORDERINGS),
    EQUAL,
    check("swrlb:notEqual", operator.ne),
    function("swrlb:booleanNot", lambda term: FALSE if as_kind(term, "boolean") else TRUE, 1),
]
