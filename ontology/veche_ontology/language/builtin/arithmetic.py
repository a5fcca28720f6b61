"""Decimal arithmetic. A result that ends is exact, and one that does not, such as a third, has 50 digits."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from decimal import ROUND_HALF_EVEN, Context, Decimal, Inexact, localcontext

from veche_ontology.language.builtin.definition import MANY, Builtin, as_number, function
from veche_ontology.language.values import MAX_EXPONENT, Term, number

_ROUNDED = Context(prec=50, Emax=MAX_EXPONENT, Emin=-MAX_EXPONENT)
_EXACT = Context(prec=2 * MAX_EXPONENT + _ROUNDED.prec, Emax=MAX_EXPONENT, Emin=-MAX_EXPONENT)


def exactly(compute: Callable[..., Term | float], *operands: Term) -> Term:
    """Rounds once, at the end and only if it must, so that a third of 100, times 3, is 100."""
    with localcontext(_EXACT) as context:
        result = compute(*operands)
    if isinstance(result, Decimal) and context.flags[Inexact]:
        result = _ROUNDED.plus(result)
    return number(result) if isinstance(result, Decimal | float) else result


def dividing(divide: Callable[[Decimal, Decimal], Decimal]) -> Callable[[Decimal, Decimal], Decimal]:
    """Decimal itself reports 0 / 0 and a remainder by 0 as some other fault."""

    def checked(left: Decimal, right: Decimal) -> Decimal:
        if not right:
            raise ZeroDivisionError
        return divide(left, right)

    return checked


def _operation(name: str, compute: Callable[..., Decimal | float], inputs: int, *, most: int = 0) -> Builtin:
    def apply(*terms: Term) -> Term:
        return exactly(compute, *[Decimal(as_number(term)) for term in terms])

    return replace(function(f"swrlb:{name}", apply, inputs, most=most), kinds=("decimal",))


def _power(base: Decimal, exponent: Decimal) -> Decimal:
    """A root is slow to work out to many digits, and seldom ends."""
    if exponent < 0 and not base:
        raise ZeroDivisionError
    return base**exponent if exponent == exponent.to_integral_value() else _ROUNDED.power(base, exponent)


def _round_half_to_even(value: Decimal, places: Decimal = Decimal()) -> Decimal:
    return value.scaleb(places).to_integral_value(ROUND_HALF_EVEN).scaleb(-places)


BUILTINS = [
    _operation("add", lambda *operands: sum(operands), 1, most=MANY),
    _operation("multiply", lambda *operands: math.prod(operands), 1, most=MANY),
    _operation("subtract", lambda left, right: left - right, 2),
    _operation("divide", dividing(operator.truediv), 2),
    _operation("integerDivide", dividing(operator.floordiv), 2),
    _operation("mod", dividing(operator.mod), 2),
    replace(_operation("pow", _power, 2), effort=lambda *_: 1000),
    _operation("unaryPlus", lambda value: value, 1),
    _operation("unaryMinus", lambda value: -value, 1),
    _operation("abs", abs, 1),
    _operation("ceiling", math.ceil, 1),
    _operation("floor", math.floor, 1),
    _operation("round", lambda value: math.floor(value + Decimal("0.5")), 1),
    _operation("roundHalfToEven", _round_half_to_even, 1, most=2),
    _operation("sin", math.sin, 1),
    _operation("cos", math.cos, 1),
    _operation("tan", math.tan, 1),
]
