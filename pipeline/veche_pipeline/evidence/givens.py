"""What a model's conclusion may draw on: its quotes, and what the task itself says."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from functools import cached_property

from veche_pipeline.evidence.figures import PERCENT, Figure, figures
from veche_pipeline.evidence.units import conversions, units_named
from veche_pipeline.text import is_english, words
from veche_pipeline.text.lexicon import STOP_WORDS
from veche_pipeline.text.written_dates import MONTHS, WrittenDate, take_dates

_LISTED = re.compile(r"[;、，\n]|,(?!\d{3})|\s(?:and|or|und|oder|et|ou|y|e|en|и)\s")
_MOST_ROUNDING = Fraction(1, 20)
# How a table or its caption says what its cells count.
_SCALE_NOTES = {
    10**3: re.compile(r"thousand|tausend|\btsd\b|milliers|[(’'$€£]\s?000|\bt(?:eur|€)|[$€£]\s?k\b|千", re.IGNORECASE),
    10**4: re.compile("[万萬]"),
    10**6: re.compile(r"mill[ióo]|milion|\bmio\b|млн|(?:[$€£(]|\b(?:usd|eur|gbp))\s?m[nm]?\b|百万", re.IGNORECASE),
    10**8: re.compile("[亿億]"),
    10**9: re.compile(r"billion|milliard|\b(?:bn|mrd)\b|млрд", re.IGNORECASE),
}


@dataclass(frozen=True)
class Mentions:
    """The numbers and dates in a text."""

    figures: Sequence[Figure]
    dates: Sequence[WrittenDate]

    @classmethod
    def of(cls, text: str, *, english: bool) -> "Mentions":
        dates, rest = take_dates(text)
        return cls(figures(rest, english=english), dates)


@dataclass(frozen=True)
class Givens:
    question: str
    quotes: Sequence[str]
    # Also given: the titles above the quotes, the task's facts, and conclusions that have already passed.
    notes: Sequence[str] = ()
    days: Sequence[date] = ()  # Today, and the days on which the quoted memories were noted.
    # The texts that the quotes are cut from. They say who "she" is and what a table counts, and give no number.
    surroundings: Sequence[str] = ()
    # Each field that the rules have filled: its name, its value and its other choices.
    decided: Sequence[tuple[str, str, Sequence[str]]] = ()

    def read(self, statement: str) -> Mentions:
        """A reply is in the question's language, which tells its decimal mark when it is too short to tell."""
        return Mentions.of(statement, english=is_english(statement) and _is_plainly_english(self.question))

    def has_date(self, written: WrittenDate) -> bool:
        """A date that is given without its year may have any year that is given."""
        has_year = written.year is None or written.year in self.amounts
        return has_year and any(map(written.may_be, (*self._mentions.dates, *map(WrittenDate.of, self.days))))

    def has_month(self, value: Fraction | date) -> bool:
        """Whether it is the first day of a month that is given without a day, as in "March 2019"."""
        if not (isinstance(value, date) and value.day == 1):
            return False
        names = "|".join(name for name, number in MONTHS.items() if number == value.month)
        pattern = rf"(?<!\d )\b(?:{names})\.?,? (?:de |of )?{value.year}|{value:%Y-%m}(?![-\d])"
        return any(re.search(pattern, text, re.IGNORECASE) for text in self._texts)

    def has_operand(self, value: Fraction | date) -> bool:
        """Whatever its sign, since tables write a loss as (874) or in a row called "Losses"."""
        if isinstance(value, date):
            return self.has_date(WrittenDate.of(value))
        size = abs(value)
        if size in self.amounts or size in self._converted:
            return True
        rates = {min(each.values) for each in self._mentions.figures if each.scale == PERCENT}
        return abs(size - 1) in rates or any(size / scale in self.amounts for scale in self._scales)

    def times_given(self, value: Fraction | date) -> int:
        """How often it is written as a number, in any unit."""
        if isinstance(value, date):
            return 0
        return sum(self.says(figure, {value}, most_rounding=Fraction(0)) for figure in self._mentions.figures)

    def units_of(self, value: Fraction | date) -> set[str]:
        """Those that it is written with."""
        return {unit for unit, values in self._measured.items() if value in values}

    def is_only_a_percentage(self, value: Fraction | date) -> bool:
        """Whether it is the 15 of "15%", and is written in no other way."""
        scales = {each.scale for each in self._mentions.figures if value in dict(each.readings)}
        return scales == {PERCENT}

    def is_only_todays(self, value: Fraction | date) -> bool:
        """Whether it is the year of one of `days`, and is written nowhere."""
        return any(value == day.year for day in self.days) and value not in self._written_amounts

    def says(
        self,
        figure: Figure,
        values: Collection[Fraction],
        *,
        percents: Collection[Fraction] = (),
        most_rounding: Fraction = _MOST_ROUNDING,
    ) -> bool:
        """Whether a figure is one of `values`, perhaps rounded. "550 million" is 550 only if a source counts so.

        `percents` is what 1% may be worth. By default, 48% is both 48 and 0.48.
        """
        if figure.scale == PERCENT:
            factors = set(percents) or {PERCENT, Fraction(1)}
        else:
            factors = {figure.scale / scale for scale in (1, *self._scales)}
        if not figure.is_scale_certain and (figure.unit or figure.scale in {x.scale for x in self._mentions.figures}):
            factors.add(Fraction(1))
        if figure.unit and (figure.scale == 1 or not figure.is_scale_certain):
            factors.update(*(conversions(figure.unit, unit) for unit in self._measured))
        if figure.parts and all(self.says(part, values) for part in figure.parts):
            return True
        return any(
            abs(written * factor - abs(value)) <= min(step * factor / 2, most_rounding * abs(value))
            for written, step in figure.readings
            for factor in factors
            for value in values
        )

    @cached_property
    def amounts(self) -> set[Fraction]:
        return self._written_amounts | {Fraction(day.year) for day in self.days}

    @cached_property
    def _written_amounts(self) -> set[Fraction]:
        found = {value for figure in self._mentions.figures for value in figure.values}
        for written in self._mentions.dates:
            found |= {Fraction(part) for part in (written.year, *(day for _, day in written.days)) if part}
        return found

    @property
    def countable(self) -> int:
        """The most things that its quotes could list."""
        return sum(1 + len(_LISTED.findall(quote)) for quote in self.quotes)

    @property
    def all_text(self) -> str:
        return "\n".join([*self._texts, *self.surroundings])

    @property
    def _texts(self) -> tuple[str, ...]:
        return (self.question, *self.quotes, *self.notes)

    @cached_property
    def _measured(self) -> dict[str, set[Fraction]]:
        """The amounts that are given with a unit, by that unit."""
        found: dict[str, set[Fraction]] = {}
        for figure in (part for each in self._mentions.figures for part in each.parts or [each] if part.unit):
            found.setdefault(figure.unit, set()).update(value for value, _ in figure.readings)
        return found

    @cached_property
    def _converted(self) -> set[Fraction]:
        """Only into units that the quotes or the question use, or any amount could stand for a dozen others."""
        used = {*self._measured, *units_named(self.question), *["day"] * bool(self._mentions.dates)}
        return {
            value * factor
            for into in used
            for unit, values in self._measured.items()
            for factor in conversions(unit, into)
            for value in values
        }

    @cached_property
    def _mentions(self) -> Mentions:
        sample = " ".join(text[:500] for text in self.surroundings)
        found = [Mentions.of(text, english=_is_plainly_english(f"{text} {sample}")) for text in self._texts]
        return Mentions([x for each in found for x in each.figures], [x for each in found for x in each.dates])

    @cached_property
    def _scales(self) -> set[int]:
        text = self.all_text
        written = {int(each.scale) for each in self._mentions.figures if each.scale > 1 and each.is_scale_certain}
        return written | {scale for scale, note in _SCALE_NOTES.items() if note.search(text)}


def _is_plainly_english(text: str) -> bool:
    """A row of a table has no words to go by."""
    return is_english(text) and any(len(word) > 2 for word in STOP_WORDS.intersection(words(text[:2000])) - {"was"})
