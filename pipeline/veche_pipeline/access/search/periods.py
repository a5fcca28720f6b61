"""A stretch of time as people name it."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

from veche_schemas.errors import Invalid

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_END = datetime(9999, 1, 1, tzinfo=UTC)
_LONGEST_DATE = len("2027-03-01")
_LOST_PLUS = re.compile(r"\d \d\d(?::?\d\d)?$")  # A query string reads the + of a zone as a space.


@dataclass(frozen=True)
class Period:
    start: datetime = _EPOCH
    end: datetime = _END  # The first moment after it.

    @classmethod
    def between(cls, since: str, until: str) -> Self:
        """Each is empty, a date or a time, in UTC unless it has a zone. A date as `until` includes that day."""
        since, until = since.strip(), until.strip()
        start = moment_of(since, "since") if since else _EPOCH
        end = moment_of(until, "until") + timedelta(days=len(until) <= _LONGEST_DATE) if until else _END
        if end <= start:
            raise Invalid("must be later than since", field="until")
        return cls(start, end)


def position_of(moment: datetime) -> int:
    """A task's place in the index."""
    return (moment - _EPOCH) // timedelta(microseconds=1)


def moment_of(written: str, field: str) -> datetime:
    """A date stands for its start. Raises Invalid."""
    try:
        moment = datetime.fromisoformat(written.upper())
    except ValueError:
        advice = " In an address, write + as %2B." * bool(_LOST_PLUS.search(written))
        raise Invalid(f"is not a date or time such as 2027-03-01 or 2027-03-01T09:00Z.{advice}", field=field) from None
    return min(max(moment.replace(tzinfo=moment.tzinfo or UTC), _EPOCH), _END)
