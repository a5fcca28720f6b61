"""Dates and numbers as people type them into a spreadsheet."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from dateutil import parser

_NUMERIC = re.compile(r"(?<![\d:/.-])(\d{1,2}) ?([/.\\ -]) ?(\d{1,2}) ?\2 ?(\d{4}|\d{2})(?![\d:])")
_FRACTION = re.compile(r"(\d*[.,]?\d+) ?(%?)")
_UNSPACED_DATE = re.compile(r"(\d{4})年(\d{1,2})月(\d{1,2})日")
# A part that the cell leaves out comes from these, and so shows as a difference.
_DEFAULTS = datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC)


def day_comes_first(cells: Iterable[str]) -> bool | None:
    """What dates such as 21/03/2026 tell of their column. None if they do not tell, or disagree."""
    pairs = [(int(found[1]), int(found[3])) for cell in cells if (found := _NUMERIC.search(cell))]
    orders = {first > 12 for first, second in pairs if max(first, second) > 12}
    return orders.pop() if len(orders) == 1 else None


def moment_in(cell: str, *, day_first: bool | None) -> str:
    """In ISO form. Without a zone it is in UTC. Raises ValueError, with a message for the cell's writer."""
    text = _UNSPACED_DATE.sub(r"\1-\2-\3", cell)
    if numeric := _NUMERIC.search(text):
        text = text.replace(numeric[0], "/".join(numeric.group(1, 3, 4)))
        first, second = int(numeric[1]), int(numeric[3])
        # Nobody who writes dates with dots puts the month first.
        day_first = True if numeric[2] == "." else day_first
        # In 3/21/26 the second number is no month, so the year is not the first.
        if len(numeric[4]) == 2 and numeric[2] != "." and second <= 12 and day_first is not False:
            raise ValueError(f"{cell[:40]!r} does not say which number is the year. Write it as 2026-03-21")
        if day_first is None and first != second and max(first, second) <= 12:
            raise ValueError(f"{cell[:40]!r} could have the day or the month first. Write it as 2026-03-21")
    try:
        one, other = (
            parser.parse(text[:100], default=default, dayfirst=bool(numeric and day_first), tzinfos=_offset)
            for default in _DEFAULTS
        )
        if one == other:
            return one.replace(tzinfo=one.tzinfo or UTC).isoformat()
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{cell[:40]!r} is not a date such as 2026-03-21 or 2026-03-21 09:30+01:00") from error
    raise ValueError(f"{cell[:40]!r} lacks its day, month or year")


def fraction_in(cell: str) -> float | str:
    """Such as 0.8, 0,8 or 80%. No fraction has thousands, so a comma is its point. Anything else is left as it is."""
    found = _FRACTION.fullmatch(cell)
    return float(found[1].replace(",", ".")) / (100 if found[2] else 1) if found else cell


def _offset(zone: str | None, seconds: int | None) -> int:
    if zone and seconds is None:
        raise ValueError("A zone's abbreviation has several meanings.")
    return seconds or 0
