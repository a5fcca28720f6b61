"""XSD's dates, times and durations. A time without a zone is in UTC, and a date is a day of the calendar in no zone."""

import calendar
import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

KINDS = ("date", "dateTime", "time", "duration")
SOME_DAY = date(2000, 1, 2)

_DATE = re.compile(r"(\d{4}-\d\d-\d\d)(?:Z|[+-]\d\d:\d\d)?")
_DURATION = re.compile(
    r"(-)?P(?=.)(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?=.)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?"
)


class Duration(NamedTuple):
    """Months have no fixed length, so they are kept apart."""

    months: int
    rest: timedelta

    def times(self, factor: Decimal | int) -> "Duration":
        return Duration(round(self.months * factor), self.rest * float(factor))


def read(kind: str, lexical: str) -> date | time | Duration:
    """Raises ValueError or OverflowError."""
    if kind == "dateTime":
        moment = datetime.fromisoformat(lexical.replace("T24:00:00", "T00:00:00"))
        return in_utc(moment + timedelta(days="T24:00:00" in lexical))
    if kind == "time":
        return in_utc(datetime.combine(SOME_DAY, time.fromisoformat(lexical))).time()
    if kind == "date" and (found := _DATE.fullmatch(lexical)):
        return date.fromisoformat(found[1])
    if kind == "duration" and (found := _DURATION.fullmatch(lexical)):
        years, months, weeks, days, hours, minutes, seconds = (float(part or 0) for part in found.groups()[1:])
        rest = timedelta(weeks=weeks, days=days, hours=hours, minutes=minutes, seconds=seconds)
        return Duration(int(12 * years + months), rest).times(-1 if found[1] else 1)
    raise ValueError(lexical)


def write(kind: str, value: Any) -> str:
    if kind != "duration":
        return str(value.isoformat().replace("+00:00", "Z"))
    if value.months < 0 or value.rest < timedelta():
        months, rest = abs(value.months), abs(value.rest)
        return "-" + write(kind, Duration(months, rest))
    days, hours, minutes, seconds = split(value.rest)
    long = _units((value.months // 12, "Y"), (value.months % 12, "M"), (days, "D"))
    short = _units((hours, "H"), (minutes, "M"), (seconds, "S"))
    return f"P{long}T{short}" if short else f"P{long or '0D'}"


def split(rest: timedelta) -> tuple[Decimal, Decimal, Decimal, Decimal]:
    """Days, hours, minutes and seconds, each with the sign of the whole."""
    minutes, seconds = divmod(Decimal(rest // timedelta(microseconds=1)) / 1_000_000, 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    return days, hours, minutes, seconds


def in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def instant(value: date | time) -> datetime:
    """A date counts as its first moment."""
    if isinstance(value, datetime):
        return value
    return datetime.combine(SOME_DAY, value, UTC) if isinstance(value, time) else datetime.combine(value, time(), UTC)


def shifted(moment: datetime, duration: Duration) -> datetime:
    """A month after 31 January is the last day of February."""
    year, month = divmod(moment.year * 12 + moment.month - 1 + duration.months, 12)
    day = min(moment.day, calendar.monthrange(year, month + 1)[1])
    return moment.replace(year=year, month=month + 1, day=day) + duration.rest


def _units(*amounts: tuple[Decimal | int, str]) -> str:
    return "".join(f"{Decimal(amount).normalize():f}{unit}" for amount, unit in amounts if amount)
