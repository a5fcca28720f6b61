"""A question, and the cues in it: the words to look for, and the time that it is about."""

import calendar
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from veche_pipeline.memory.store.confidence import DAY_SECONDS
from veche_pipeline.memory.store.rows import Floats
from veche_pipeline.text import is_english, terms
from veche_pipeline.text.language import search_terms

_MOST_TERMS = 128
_LONGEST = 4000
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_MONTH, _DAY, _YEAR = "|".join(_MONTHS), r"(?:[12]\d|3[01]|0?[1-9])", r"(?:19|20)\d\d"
_DATES = [
    re.compile(pattern)
    for pattern in (
        rf"(?<!\d)(?P<year>{_YEAR})[-/年](?P<month>1[0-2]|0?[1-9])(?:[-/月](?P<day>{_DAY}))?(?!\d)",
        rf"\b(?P<day>{_DAY})(?:st|nd|rd|th)? (?:of )?(?P<month>{_MONTH})\b(?:,? ?(?P<year>{_YEAR}))?",
        rf"(?!^May\b)\b(?P<month>{_MONTH})\b(?: (?P<day>{_DAY})(?:st|nd|rd|th)?\b)?(?:,? ?(?P<year>{_YEAR}))?",
        rf"\b(?:in|of|during|summer|winter|spring|autumn|fall) (?P<year>{_YEAR})\b",
    )
]
_ASKS_WHEN = re.compile(r"when|how long|(?:in |on )?(?:what|which) (?:year|month|day|date)", re.IGNORECASE)
_ASKS_NAME = re.compile(r"where|who|which", re.IGNORECASE)
# Words that frame a question, and are seldom in its answer.
_FRAMING = frozenset(
    terms("kind sort mention according say said many often recently likely thing ago describe specific")
)
# The stemmer does not know that "did she win" is answered by "I won".
_IRREGULAR = """become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, choose chose chosen, come came, draw drew drawn, drink drank, drive drove driven, eat ate eaten,
    fall fell fallen, feel felt, fight fought, find found, fly flew flown, forget forgot forgotten, get got gotten,
    give gave given, go went gone, grow grew grown, hear heard, hold held, keep kept, know knew known, lead led,
    leave left, lose lost, make made, meet met, pay paid, ride rode, run ran, see saw seen, sell sold, send sent,
    shoot shot, sing sang, sit sat, sleep slept, speak spoke, spend spent, swim swam, take took taken, teach taught,
    tell told, think thought, throw threw, wear wore, win won, write wrote written, child children kid,
    person people, mother mom mum, father dad"""
_FORMS = {form: tuple(terms(forms)) for forms in _IRREGULAR.split(",") for form in terms(forms)}


class NamedDate(NamedTuple):
    """Zero stands for a part that the question leaves open."""

    year: int
    month: int
    day: int

    def seconds(self, year: int) -> tuple[int, int]:
        """From and until, since the epoch. `year` counts only if the question names none."""
        start = calendar.timegm((self.year or year, self.month or 1, self.day or 1, 0, 0, 0))
        return start, start + DAY_SECONDS * (1 if self.day else 31 if self.month else 366)


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    vector: Floats
    embedder_knows_only_english: bool
    english: bool
    # Each term with its other forms.
    terms: list[tuple[str, ...]]
    period: NamedDate | None
    asks_when: bool
    asks_name: bool
    # By id, for the memories that the multilingual model was asked about and found near.
    multilingual_cosines: Mapping[str, float] | None = None

    @property
    def understood(self) -> bool:
        """Whether its vector means anything."""
        return self.english or not self.embedder_knows_only_english

    @classmethod
    def parse(cls, text: str, vector: Floats, *, embedder_knows_only_english: bool) -> Self:
        text = text.strip()[:_LONGEST]
        english = is_english(text)
        found = list(dict.fromkeys(search_terms(text)))[:_MOST_TERMS]
        telling = [term for term in found if term not in _FRAMING] or found
        return cls(
            text,
            vector,
            embedder_knows_only_english,
            english=english,
            terms=list(dict.fromkeys(_FORMS.get(term, (term,)) for term in telling)),
            period=_period(text),
            asks_when=bool(_ASKS_WHEN.match(text)),
            asks_name=bool(_ASKS_NAME.match(text)),
        )


def _period(text: str) -> NamedDate | None:
    if not (found := next(filter(None, (pattern.search(text) for pattern in _DATES)), None)):
        return None
    year, month, day = (found.groupdict().get(part) or "0" for part in NamedDate._fields)
    return NamedDate(int(year), _MONTHS.index(month) + 1 if month in _MONTHS else int(month), int(day))
