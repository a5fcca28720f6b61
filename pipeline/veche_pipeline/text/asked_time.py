"""The time that a question asks about."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Literal

from veche_pipeline.text.periods import NamedPeriod, Period, named_periods
from veche_pipeline.text.questions import is_question
from veche_pipeline.text.splitting import sentences
from veche_pipeline.text.tenses import is_past_tense

Order = Literal["latest", "first", "previous"]

_LONGEST_QUESTION = 1000
_ORDINAL = re.compile(r"\b(?:am|vom|dem|zum) \d\d?\.$")  # "Am 3. März" has a full stop, and goes on.
_LATEST = re.compile(
    r"\b(?:most recent(?:ly)?|(?<!at the )latest|(?:the )?last time|(?:right )?now|currently|these days|at the moment"
    r"|(?:(?<=\bI )|(?<=\bwe ))last|last(?=\?)|zuletzt|derzeit|jetzt|actuellement|maintenant|ahora|сейчас)\b|最近|现在",
    re.IGNORECASE,
)
_FIRST = re.compile(
    r"\b(?:originally|initially|at first|(?<!at the )earliest|zuerst|ursprünglich|d'abord|al principio|inizialmente"
    r"|сначала)\b|最早|最初",
    re.IGNORECASE,
)
_FIRST_IF_PAST = re.compile(r"\b(?:(?:for )?the first time|first|original)\b", re.IGNORECASE)
_PREVIOUS = re.compile(
    r"\b(?:previous(?:ly)?|formerly|used? to(?= live| work| be| have)|vorher|früher|auparavant|раньше)\b|以前",
    re.IGNORECASE,
)
_PREVIOUS_IF_PAST = re.compile(r"\bbefore\b[^?]*", re.IGNORECASE)
_PREPOSITION = (
    r"(?:\b(?:back in|as of|in|on|at|of|for|during|over|since|before|after|between|from|and|to|am|im|le|la|el|l'|на)"
    r" ?)?(?:\bthe )?"
)


@dataclass(frozen=True)
class AskedTime:
    periods: tuple[Period, ...]  # Empty when the question names none.
    order: Order  # Which of several answers is wanted.
    wants_one: bool  # Whether the question says so, as with "most recently".
    phrases: tuple[str, ...]  # The words that name the periods, then those that give the order.
    is_past: bool
    named: tuple[Period, ...]  # As they are written, before "since" or "between" makes a range of them.
    leaves_year_open: bool

    @property
    def span(self) -> Period | None:
        if not self.periods:
            return None
        return Period(min(each.start for each in self.periods), max(each.end for each in self.periods))

    def left_out_of(self, question: str) -> str:
        """The question as it would be asked of that time. A memory of that day seldom names the day."""
        for phrase in self.phrases:
            question = re.sub(rf" ?{_PREPOSITION}{re.escape(phrase)}(?:['’]s)?,?", "", question, flags=re.IGNORECASE)
        return question.strip()


def asked_time(question: str, today: date) -> AskedTime:
    """Only the sentences that ask count. "I ordered yesterday. Where is my parcel?" is about now."""
    question = question[-_LONGEST_QUESTION:]
    asking = " ".join(each for each in sentences(question) if is_question(each) or _ORDINAL.search(each)) or question
    named, is_past = named_periods(asking, today), is_past_tense(asking)
    rest = asking
    for each in named:
        rest = rest.replace(each.written, "")
    order, cue = _order(rest, is_past=is_past, has_period=bool(named))
    phrases = tuple(dict.fromkeys([*(each.written for each in named), *filter(None, [cue])]))
    as_written, has_year = tuple(sorted({each.period for each in named})), all(each.has_year for each in named)
    return AskedTime(_periods(asking, named), order, bool(cue), phrases, is_past, as_written, not has_year)


def _order(question: str, *, is_past: bool, has_period: bool) -> tuple[Order, str]:
    """In the present tense, "first" is seldom about time: "Who sits on the first floor?"."""
    if cue := _FIRST.search(question) or (is_past and _FIRST_IF_PAST.search(question)):
        return "first", cue[0]
    if cue := _PREVIOUS.search(question) or (is_past and not has_period and _PREVIOUS_IF_PAST.search(question)):
        return "previous", cue[0]
    cue = _LATEST.search(question)
    return "latest", cue[0] if cue else ""


def _periods(question: str, named: list[NamedPeriod]) -> tuple[Period, ...]:
    periods = sorted({each.period for each in named})
    if len(named) > 1 and re.search(r"\b(?:between|from)\b", question, re.IGNORECASE):
        return (Period(periods[0].start, periods[-1].end),)
    if len(named) == 1:
        (period,), written = periods, named[0].written
        leading = question[: question.index(written)].split()[-1:] + written.split()[:1]
        bounds = {
            "before": Period(date.min, period.start),
            "since": Period(period.start, date.max),
            "after": Period(period.end, date.max),
        }
        return (next((bounds[word.lower()] for word in leading if word.lower() in bounds), period),)
    return tuple(periods)
