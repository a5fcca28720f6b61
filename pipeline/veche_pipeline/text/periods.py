"""The days, weeks, months and years that a text names, in the larger languages."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from veche_pipeline.text.statements import NUMBER_WORDS
from veche_pipeline.text.tenses import is_past_tense
from veche_pipeline.text.written_dates import MONTHS, take_dates

_DAY = timedelta(days=1)
_HALF_A_YEAR = timedelta(days=183)
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
# A unit, how many of them from the present one, and the words for that.
_RELATIVE_WORDS = """\
day -2 day before yesterday|vorgestern|avant-hier|anteayer|l'altro ieri|anteontem|eergisteren|позавчера|前天|一昨日
day -1 yesterday|last night|gestern|hier|ayer|ieri|ontem|gisteren|вчера|昨天|昨日|어제
day 0 today|tonight|this morning|this afternoon|this evening|heute|aujourd'hui|hoy|oggi|hoje|vandaag
day 0 сегодня|今天|今日|오늘
day 1 tomorrow|demain|domani|amanhã|завтра|明天|明日|내일
week -1 last week|letzte woche|vorige woche|semaine dernière|semana pasada|settimana scorsa|scorsa settimana
week -1 semana passada|vorige week|прошлой неделе|上周|上个星期|先週|지난주
week 0 this week|diese woche|cette semaine|esta semana|questa settimana|deze week|этой неделе|本周|这周|今週
week 1 next week|nächste woche|semaine prochaine|próxima semana|prossima settimana|volgende week|下周|来週
weekend -1 last weekend|letztes wochenende|week-end dernier
month -1 last month|letzten monat|mois dernier|mes pasado|mese scorso|mês passado|vorige maand
month -1 прошлом месяце|上个月|先月
month 0 this month|diesen monat|ce mois-ci|este mes|questo mese|este mês|deze maand|этом месяце|这个月|今月
month 1 next month|nächsten monat|mois prochain|próximo mes|prossimo mese|próximo mês|volgende maand|下个月|来月
quarter -1 last quarter
quarter 0 this quarter
year -1 last year|letztes jahr|année dernière|an dernier|año pasado|anno scorso|ano passado|vorig jaar|прошлом году|去年
year 0 this year|dieses jahr|cette année|este año|quest'anno|este ano|dit jaar|этом году|今年
year 1 next year|nächstes jahr|année prochaine|próximo año|prossimo anno|próximo ano|volgend jaar|明年|来年"""
_RELATIVE = {
    phrase: (unit, int(shift))
    for unit, shift, phrases in (line.split(maxsplit=2) for line in _RELATIVE_WORDS.splitlines())
    for phrase in phrases.split("|")
}
_LETTER = "[a-zà-ÿа-я]"  # Scripts without spaces have no \b between their words.
# For lower-case text, which is much quicker to search than text whose case is ignored.
_ANY_RELATIVE = re.compile(rf"(?<!{_LETTER})(?<!the (?=last|next))(?:{'|'.join(_RELATIVE)})(?!{_LETTER})")
_COUNTS = {"a": "1", "one": "1", **NUMBER_WORDS}
_COUNT, _UNIT = rf"\d{{1,3}}|{'|'.join(_COUNTS)}", "day|week|month|year"
_AGO = re.compile(rf"\b({_COUNT}) ({_UNIT})s? ago\b", re.IGNORECASE)
_RECENT = re.compile(rf"\bthe (?:last|past) (?:({_COUNT}) )?({_UNIT})s?\b(?! of)", re.IGNORECASE)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY = re.compile(rf"\b(?:(?<!the )last |(?<=on ))({'|'.join(_WEEKDAYS)})\b", re.IGNORECASE)
_YEAR = r"(?P<year>(?:19|20)\d\d)(?![.,:/-]?\d)"
_BEFORE_A_TIME = "in|during|since|until|before|after|of|between|and|im|seit|en|depuis|em|desde|nel|в"
_MONTH_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"\b(?=\w++\D{{1,6}}\d)(?P<month>{'|'.join(MONTHS)})\.?,? (?:of |de )?{_YEAR}",
        r"(?<![\w.-])(?P<year>(?:19|20)\d\d)-(?P<month>0[1-9]|1[0-2])(?![\w-])",
        r"(?:(?P<year>\d{4})\s?[年년]\s?)?(?<!\d)(?P<month>1[0-2]|[1-9])\s?[月월]",
        # Without a year, "Jan" and "the manager of June" are people.
        rf"\b(?:in|during|since|until|before|after|as of|last|this|im|seit|en|em|в) "
        rf"(?P<month>{'|'.join(name for name in MONTHS if len(name) > 3)}|may|mai|mei|мае)\b(?!['’]s)",
    )
]
_YEAR_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"\b(?:{_BEFORE_A_TIME}|summer|winter|spring|autumn|fall) {_YEAR}\b(?! ?(?:[%€$£]|(?!was|is|has)[a-z]+s\b))",
        r"(?P<year>\d{4})\s?[年년]",
    )
]
_FRENCH = re.compile(r"\b(?:a|ai|ont|est|était|qui|que|quel\w*|où|le|la|les|nous)\b", re.IGNORECASE)
_HAS_DIGIT = re.compile(r"\d")


class Period(NamedTuple):
    """Whole days: from `start`, and up to but without `end`."""

    start: date
    end: date

    @classmethod
    def of(cls, unit: str, day: date, shift: int = 0) -> "Period":
        """The unit of the calendar that holds the day, or the one `shift` units from it. Weeks begin on Monday."""
        if unit == "day":
            return cls(day + shift * _DAY, day + (shift + 1) * _DAY)
        if months := _MONTHS_IN.get(unit):
            first = (12 * day.year + day.month - 1) // months * months + shift * months
            return cls(*(date(month // 12, month % 12 + 1, 1) for month in (first, first + months)))
        monday = day + (7 * shift - day.weekday()) * _DAY
        return cls(monday + 5 * _DAY * (unit == "weekend"), monday + 7 * _DAY)

    def overlaps(self, other: "Period") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True)
class NamedPeriod:
    written: str
    period: Period
    has_year: bool = True


def named_periods(text: str, said_on: date) -> list[NamedPeriod]:
    """A day or month without a year is the latest such if the text is in the past tense, and otherwise the nearest.

    3/4/2027 gives both of its readings. A day that no calendar has gives nothing.
    """
    found: list[NamedPeriod] = []
    with suppress(OverflowError, ValueError):  # Beyond the years 1 to 9999.
        found += _relative(text, said_on)
        found += _absolute(text, said_on)
    return found


def _relative(text: str, today: date) -> Iterator[NamedPeriod]:
    lower = text.replace("İ", "i").lower()  # No other letter grows in lower case, so the places stay the same.
    for match in _ANY_RELATIVE.finditer(lower):
        unit, shift = _RELATIVE[match[0]]
        if match[0] != "hier" or _FRENCH.search(text):  # In German and Dutch it means "here".
            yield NamedPeriod(text[match.start() : match.end()], Period.of(unit, today, shift))
    for match in _AGO.finditer(text) if " ago" in lower else ():
        yield NamedPeriod(match[0], Period.of(match[2].lower(), today, -_count(match[1])))
    for match in _RECENT.finditer(text):
        days = {"day": 1, "week": 7, "month": 31, "year": 366}[match[2].lower()] * _count(match[1] or "1")
        yield NamedPeriod(match[0], Period(today - days * _DAY, today + _DAY))
    for match in _WEEKDAY.finditer(text):
        if is_past_tense(text):  # "What are the hours on Monday?" is about every Monday.
            back = (today.weekday() - _WEEKDAYS.index(match[1].lower())) % 7
            yield NamedPeriod(match[0], Period.of("day", today, -(back or 7 * (match[0] != match[1]))))


def _absolute(text: str, today: date) -> Iterator[NamedPeriod]:
    def placed(unit: str, year: int | None, month: int, day: int) -> Iterator[Period]:
        latest = today if year or is_past_tense(text) else today + _HALF_A_YEAR
        for each in [year] if year else (latest.year, latest.year - 1):
            with suppress(ValueError):  # Such as 30 February.
                if year or date(each, month, day) <= latest:
                    yield Period.of(unit, date(each, month, day))
                    return

    days, rest = take_dates(text) if _HAS_DIGIT.search(text) else ([], text)
    for written in days:
        for month, day in sorted(written.days):
            yield from (
                NamedPeriod(written.written, each, bool(written.year))
                for each in placed("day", written.year, month, day)
            )
    for unit, forms in (("month", _MONTH_FORMS), ("year", _YEAR_FORMS)):
        for form in forms:
            for match in form.finditer(rest):
                name, year = match.groupdict().get("month", "1").casefold(), match.groupdict().get("year")
                periods = placed(unit, int(year) if year else None, MONTHS.get(name) or int(name), 1)
                yield from (NamedPeriod(match[0], each, bool(year)) for each in periods)
                rest = rest.replace(match[0], " | ")


def _count(word: str) -> int:
    return int(_COUNTS.get(word.lower(), word))
