"""The running state of one aggregate over one group, which members can join and leave."""

from collections.abc import Collection
from decimal import MAX_PREC, Context, Decimal
from typing import NamedTuple

from veche_ontology.language.builtin.arithmetic import exactly
from veche_ontology.language.builtin.comparison import ordered
from veche_ontology.language.builtin.definition import Undefined
from veche_ontology.language.limits import LimitReached
from veche_ontology.language.values import MAX_EXPONENT, Term, number

FUNCTIONS = ("sum", "count", "min", "max", "avg")
NEED_A_MEMBER = ("min", "max", "avg")

_BEATS = {"min": "swrlb:lessThan", "max": "swrlb:greaterThan"}
_UNROUNDED = Context(prec=MAX_PREC)
"""A member that leaves must take away just what it brought."""


class UnfitValue(Undefined):
    """An aggregate met a value that it cannot take."""

    value: Term


class Tally(NamedTuple):
    function: str
    members: int = 0
    total: Decimal = Decimal()
    extreme: Term = None

    def plus(self, values: Collection[Term]) -> "Tally":
        """Raises UnfitValue."""
        total, extreme = self.total, self.extreme
        if self.function in _BEATS:
            for value in values:
                extreme = self._better(value, value if extreme is None else extreme)
        elif self.function != "count":
            for value in values:
                total = _UNROUNDED.add(total, _summand(value))
        return Tally(self.function, self.members + len(values), total, extreme)

    def minus(self, values: Collection[Term]) -> "Tally | None":
        """None when the extreme has left, so that only the other members can tell the new one."""
        if self.function in _BEATS and self.extreme in values:
            return None
        total = _UNROUNDED.subtract(self.total, Tally(self.function).plus(values).total)
        return self._replace(members=self.members - len(values), total=total)

    def result(self) -> Term:
        """None where there is none. Raises LimitReached."""
        if self.function == "count":
            return self.members
        if self.function in _BEATS or (self.function == "avg" and not self.members):
            return self.extreme
        try:
            return number(self.total) if self.function == "sum" else exactly(lambda: self.total / self.members)
        except (ValueError, ArithmeticError):
            raise LimitReached(
                f"{self.function} passed the limit of 1e{MAX_EXPONENT} on the size of a number"
            ) from None

    def _better(self, value: Term, extreme: Term) -> Term:
        try:
            return value if ordered(_BEATS[self.function], value, extreme) else extreme
        except (TypeError, ValueError, ArithmeticError):
            raise _unfit(Undefined.for_kinds([extreme, value]), value) from None


def _summand(value: Term) -> Decimal | int:
    if isinstance(value, Decimal) and not value.is_finite():
        raise _unfit(Undefined("it is not defined for an infinite number"), value)
    if not isinstance(value, int | Decimal):
        raise _unfit(Undefined.for_kinds([value]), value)
    return value


def _unfit(cause: Undefined, value: Term) -> UnfitValue:
    error = UnfitValue(*cause.args)
    error.value = value
    return error
