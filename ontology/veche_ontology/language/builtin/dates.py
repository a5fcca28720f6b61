"""Built-ins that make, take apart, shift and subtract dates, times and durations."""

from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial

from veche_ontology.language import times
from veche_ontology.language.builtin.definition import MANY, Builtin, Rows, as_kind, as_number, as_text, function, typed
from veche_ontology.language.times import Duration
from veche_ontology.language.values import Literal, Term, number, text

_MOMENTS = ("date", "dateTime", "time")
_FIELDS = {"date": slice(3), "time": slice(3, 6), "dateTime": slice(6)}


def _of_kind(kind: str, moment: datetime) -> Literal:
    return Literal(kind, {"date": moment.date(), "time": moment.time(), "dateTime": moment}[kind])


def _compose(kind: str, *terms: Term) -> Term:
    """The last term may be a zone, such as "Z" or "+01:00"."""
    fields: list[Term] = [times.SOME_DAY.year, times.SOME_DAY.month, times.SOME_DAY.day, 0, 0, 0]
    count = len(fields[_FIELDS[kind]])
    fields[_FIELDS[kind]] = terms[:count]
    zone = "".join(map(as_text, terms[count:])) if kind != "date" else ""
    year, month, day, hour, minute, seconds = (as_number(field) for field in fields)
    start = f"{year:04d}-{month:02d}-{day:02d}T{hour:02d}:{minute:02d}{zone}"
    return _of_kind(kind, times.in_utc(datetime.fromisoformat(start)) + timedelta(seconds=float(seconds)))


def _take_apart(kind: str, term: Term) -> Rows:
    moment = times.instant(as_kind(term, kind, "dateTime"))
    seconds = number(moment.second + Decimal(moment.microsecond) / 1_000_000)
    fields: list[Term] = [moment.year, moment.month, moment.day, moment.hour, moment.minute, seconds]
    return [(*fields[_FIELDS[kind]], text("Z"))]


def _year_month(years: Term, months: Term) -> Term:
    return Literal("duration", Duration(int(12 * as_number(years) + as_number(months)), timedelta()))


def _years_and_months(term: Term) -> Rows:
    return [tuple(map(number, divmod(Decimal(as_kind(term, "duration").months), 12)))]


def _day_time(*terms: Term) -> Term:
    days, hours, minutes, seconds = (float(as_number(term)) for term in terms)
    return Literal("duration", Duration(0, timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)))


def _days_to_seconds(term: Term) -> Rows:
    return [tuple(map(number, times.split(as_kind(term, "duration").rest)))]


def add_durations(sign: int, first: Term, *others: Term) -> Term:
    durations = [as_kind(first, "duration"), *(as_kind(term, "duration").times(sign) for term in others)]
    months, rests = zip(*durations, strict=True)
    return Literal("duration", Duration(sum(months), sum(rests, timedelta())))


def _multiply(duration: Term, factor: Term) -> Term:
    return Literal("duration", as_kind(duration, "duration").times(as_number(factor)))


def _divide(duration: Term, divisor: Term) -> Term:
    return _multiply(duration, 1 / Decimal(as_number(divisor)))


def shift(sign: int, moment: Literal, duration: Term) -> Term:
    start = times.instant(as_kind(moment, *_MOMENTS))
    return _of_kind(moment.kind, times.shifted(start, as_kind(duration, "duration").times(sign)))


def between(end: Term, start: Term) -> Term:
    kinds = ("time",) if isinstance(end, Literal) and end.kind == "time" else ("date", "dateTime")
    return Literal("duration", Duration(0, times.instant(as_kind(end, *kinds)) - times.instant(as_kind(start, *kinds))))


def _months_between(end: Term, start: Term) -> Term:
    """Whole months only, as in a person's age."""
    last, first = (times.instant(as_kind(term, "date", "dateTime")) for term in (end, start))
    if last < first:
        return _multiply(_months_between(start, end), -1)
    months = 12 * (last.year - first.year) + last.month - first.month
    return _year_month(0, months - (times.shifted(first, Duration(months, timedelta())) > last))


def _for_durations(unit: str) -> list[Builtin]:
    targets = {"DateTime": "dateTime", "Date": "date"} | ({"Time": "time"} if unit == "DayTime" else {})
    builtins = typed(
        ("duration",),
        function(f"swrlb:add{unit}Durations", partial(add_durations, 1), 2, most=MANY),
        function(f"swrlb:subtract{unit}Durations", partial(add_durations, -1), 2),
    )
    # The specification is not consistent about the plural, so both spellings are taken.
    for plural in ("", "s"):
        builtins += typed(
            ("duration", "duration", "decimal"),
            function(f"swrlb:multiply{unit}Duration{plural}", _multiply, 2),
            function(f"swrlb:divide{unit}Duration{plural}", _divide, 2),
        )
    for target, kind in targets.items():
        builtins += typed(
            (kind, kind, "duration"),
            function(f"swrlb:add{unit}DurationTo{target}", partial(shift, 1), 2),
            function(f"swrlb:subtract{unit}DurationFrom{target}", partial(shift, -1), 2),
        )
    return builtins


def _for_moment(kind: str, fields: int) -> list[Builtin]:
    builtin = function(f"swrlb:{kind}", partial(_compose, kind), fields + 1, inverse=partial(_take_apart, kind))
    return typed((kind, *["decimal"] * fields, ""), builtin)


BUILTINS = [
    *_for_moment("date", 3),
    *_for_moment("time", 3),
    *_for_moment("dateTime", 6),
    *typed(
        ("duration", "decimal"),
        function("swrlb:yearMonthDuration", _year_month, 2, inverse=_years_and_months),
        function("swrlb:dayTimeDuration", _day_time, 4, inverse=_days_to_seconds),
    ),
    *typed(("duration", "date"), function("swrlb:subtractDates", between, 2)),
    *typed(("duration", "time"), function("swrlb:subtractTimes", between, 2)),
    *typed(
        ("duration", "dateTime"),
        function("swrlb:subtractDateTimesYieldingDayTimeDuration", between, 2),
        function("swrlb:subtractDateTimesYieldingYearMonthDuration", _months_between, 2),
    ),
    *_for_durations("YearMonth"),
    *_for_durations("DayTime"),
]
