"""Events in JSON. A number with a fraction becomes a Decimal, so that no digit is lost."""

import json
from contextlib import suppress
from decimal import Decimal
from typing import Any

from veche_schemas.errors import Invalid
from veche_schemas.records import without_repeats

_SCHEMA, _PAYLOAD = '{"schema":', ',"payload":'


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    return fields if len(fields) == len(pairs) else without_repeats(pairs)


def _fraction(written: str) -> Decimal:
    try:
        return Decimal(written)
    except ArithmeticError:
        raise ValueError("a number's exponent is too large") from None


class _EventDecoder(json.JSONDecoder):
    """Kafka Connect repeats its schema before each payload, and it is most of the text. It is read once, and shared."""

    _latest: tuple[str, object] | None = None

    def raw_decode(self, s: str, idx: int = 0) -> tuple[Any, int]:
        if s.startswith(_SCHEMA, idx):
            with suppress(ValueError):  # Reading it whole names the fault.
                opening, schema = self._opening(s, idx)
                payload, end = super().raw_decode(s, idx + len(opening))
                if s.startswith("}", end):
                    return {"schema": schema, "payload": payload}, end + 1
        return super().raw_decode(s, idx)

    def _opening(self, text: str, start: int) -> tuple[str, object]:
        """The text up to the payload, and the schema in it. Raises ValueError if the event has another form."""
        if not ((latest := self._latest) and text.startswith(latest[0], start)):
            schema, end = super().raw_decode(text, start + len(_SCHEMA))
            if not text.startswith(_PAYLOAD, end):
                raise ValueError("no payload follows the schema")
            latest = self._latest = text[start : end + len(_PAYLOAD)], schema
        return latest


EXACT_DECODER = _EventDecoder(object_pairs_hook=_object, parse_float=_fraction, parse_constant=Decimal)


def decode_json(value: bytes) -> object:
    """Raises Invalid. A byte that is not UTF-8 spoils only the field that holds it."""
    try:
        return EXACT_DECODER.decode(value.decode("utf-8", "surrogateescape").removeprefix("\ufeff"))
    except RecursionError:
        raise Invalid("the event is nested too deeply") from None
    except ValueError as error:
        raise Invalid(f"the event is not valid JSON: {error}") from None
