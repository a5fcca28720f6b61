"""Decimal arithmetic, to 50 significant digits."""

import math
from collections.abc import Callable
from dataclasses import replace
from decimal import ROUND_HALF_EVEN, Context, Decimal, localcontext

from veche_ontology.language.builtin.definition import MANY, Builtin, as_number, function
from veche_ontology.language.values import MAX_EXPONENT, Term, number

_CONTEXT = Context(prec=50, Emax=MAX_EXPONENT, Emin=-MAX_EXPONENT)


def _operation(name: str, compute: Callable[..., Decimal | float], inputs: int, *, most: int = 0) -> Builtin:
    def apply(*terms: Term) -> Term:
        operands = [Decimal(as_number(term)) for term in terms]
        with localcontext(_CONTEXT):
            result = compute(*operands)
        return number(result)

    return replace(function(f"swrlb:{name}", apply, inputs, most=most), kinds=("decimal",))


def _round_half_to_even(value: Decimal, places: Decimal = Decimal()) -> Decimal:
    return value.scaleb(places).to_integral_value(ROUND_HALF_EVEN).scaleb(-places)


BUILTINS = [
    _operation("add", lambda *operands: sum(operands), 1, most=MANY),
    _operation("multiply", lambda *operands: math.prod(operands), 1, most=MANY),
    _operation("subtract", lambda left, right: left - right, 2),
    _operation("divide", lambda left, right: left / right, 2),
    _operation("integerDivide", lambda left, right: left // right, 2),
    _operation("mod", lambda left, right: left % right, 2),
    replace(_operation("pow", lambda left, right: left**right, 2), effort=lambda *_: 1000),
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
