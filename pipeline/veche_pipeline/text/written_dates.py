"""Calendar dates as people write them: 2027-03-17, 17 March 2027, March 17, 17.03.2027 or 2027年3月17日."""

import re
from dataclasses import dataclass
from datetime import date

# English, German, French, Spanish, Italian, Portuguese, Dutch and Russian.
_MONTH_NAMES = """\
january jan januar jänner janvier enero gennaio janeiro januari января январе
february feb februar février febrero febbraio fevereiro februari февраля феврале
march mar märz mars marzo março maart марта марте
april apr avril abril aprile апреля апреле
may mai mayo maggio maio mei мая мае
june jun juni juin junio giugno junho июня июне
july jul juli juillet julio luglio julho июля июле
august aug août agosto augustus августа августе
september sept sep septembre septiembre settembre setembro сентября сентябре
october oct oktober octobre octubre ottobre outubro октября октябре
november nov novembre noviembre novembro ноября ноябре
december dec dezember décembre diciembre dicembre dezembro декабря декабре"""
MONTHS = {name: number for number, line in enumerate(_MONTH_NAMES.splitlines(), 1) for name in line.split()}

_MONTH = rf"(?!(?-i:may|march|mar)\b)(?P<month>{'|'.join(MONTHS)})\b\.?"  # In lower case, those three are verbs.
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er|º)?"
_YEAR = r"(?:,?\s(?:de\s)?(?P<year>\d{4}))?"
_FORMS = [
    re.compile(rf"(?<![\d.,]){form}(?![.,:]?\d)", re.IGNORECASE)
    for form in (
        r"(?P<year>\d{4})[-/](?P<month>\d{1,2})[-/](?P<day>\d{1,2})",
        r"(?:(?P<year>\d{4})\s?[年년]\s?)?(?P<month>\d{1,2})\s?[月월]\s?(?P<day>\d{1,2})(?=\s?[日号일])",
        r"(?P<day>\d{1,2})(?P<mark>[./-])(?P<month>\d{1,2})(?P=mark)(?P<year>\d{4})",
        rf"{_DAY}\.?[\s-](?:of\s|de\s)?{_MONTH}{_YEAR}",
        rf"\b(?=\w++\.?\s\d){_MONTH}\s{_DAY}{_YEAR}",  # Looking ahead spares most words the list of months.
    )
]


@dataclass(frozen=True)
class WrittenDate:
    written: str
    year: int | None
    days: frozenset[tuple[int, int]]  # Month and day. 3/4/2027 has two readings.

    @classmethod
    def of(cls, day: date) -> "WrittenDate":
        return cls(day.isoformat(), day.year, frozenset([(day.month, day.day)]))

    def may_be(self, other: "WrittenDate") -> bool:
        return bool(self.days & other.days) and (self.year == other.year or None in (self.year, other.year))


def take_dates(text: str) -> tuple[list[WrittenDate], str]:
    """The dates in a text, and the text without them."""
    found: list[WrittenDate] = []

    def take(match: re.Match[str]) -> str:
        month, day = MONTHS.get(match["month"].lower()) or _number(match["month"]), int(match["day"])
        either_way = match.groupdict().get("mark") in ("/", "-")
        readings = [(month, day), (day, month)] if either_way else [(month, day)]
        if not (days := frozenset((month, day) for month, day in readings if 1 <= month <= 12 and 1 <= day <= 31)):
            return match[0]
        found.append(WrittenDate(match[0], int(match["year"]) if match["year"] else None, days))
        return " | "

    for form in _FORMS:
        text = form.sub(take, text)
    return found, text


def _number(month: str) -> int:
    return int(month) if month.isdecimal() else 0
