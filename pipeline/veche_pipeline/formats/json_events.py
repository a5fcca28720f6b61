"""Events in JSON. A number with a fraction becomes a Decimal, so that no digit is lost."""

import json
from decimal import Decimal
from typing import Any

from veche_schemas.errors import Invalid
from veche_schemas.records import without_repeats


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    return fields if len(fields) == len(pairs) else without_repeats(pairs)


def _fraction(written: str) -> Decimal:
    try:
        return Decimal(written)
    except ArithmeticError:
        raise ValueError("a number's exponent is too large") from None


EXACT_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=_fraction, parse_constant=Decimal)


def decode_json(value: bytes) -> object:
    """Raises Invalid. A byte that is not UTF-8 spoils only the field that holds it."""
    try:
        return EXACT_DECODER.decode(value.decode("utf-8", "surrogateescape").removeprefix("\ufeff"))
    except RecursionError:
        raise Invalid("the event is nested too deeply") from None
    except ValueError as error:
        raise Invalid(f"the event is not valid JSON: {error}") from None
