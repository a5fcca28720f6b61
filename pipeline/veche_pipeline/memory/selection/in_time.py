"""Brings up the memories of the time that is asked about. Words cannot tell one day's note from the next."""

import calendar
from collections.abc import Awaitable, Callable
from datetime import date

import numpy as np

from veche_pipeline.core.trust import trust_level
from veche_pipeline.memory.index.contract import BEYOND
from veche_pipeline.memory.selection import traits
from veche_pipeline.memory.selection.candidates import Candidates, Mask, Numbers, Permission
from veche_pipeline.memory.selection.question import Question
from veche_pipeline.memory.store.confidence import DAY_SECONDS
from veche_pipeline.memory.store.masking import clearance_needed
from veche_pipeline.memory.store.reasons import superseded_by
from veche_pipeline.text.changes import tells_of_change
from veche_schemas.v1.memory_pb2 import MEMORY_STATUS_ACTIVE, MEMORY_STATUS_SUPERSEDED, Memory

Window = tuple[int, int]  # From and until, in seconds since the epoch.

_WEEK_SECONDS, _YEAR_SECONDS = 7 * DAY_SECONDS, 365.2425 * DAY_SECONDS
_CLOCK_SKEW_SECONDS = 300
_ALIKE, _ALIKE_IN_A_THREAD, _RELATED = 0.5, 0.8, 0.35  # Cosines to the best match.
_CROWD = 12  # With this many alike among a search's hits, there may be more.
_MOST_SEARCHES, _HITS_OF_A_ROUND, _HITS_OF_A_PERIOD = 6, 32, 10
_MOST_LIFTED = 3
_NEAR_IN_TIME = 0.5
_STEP = 1e-3


def seconds(day: date) -> int:
    return calendar.timegm(day.timetuple())


def nearness(question: Question, observed: Numbers) -> Numbers:
    """From 0 to 1. People tell of a thing soon after it, and less often before."""
    nearest = np.zeros_like(observed)
    for period in question.time.named:
        start, end = seconds(period.start), seconds(period.end)
        years = np.round(((start + end) / 2 - observed) / _YEAR_SECONDS) * question.time.leaves_year_open
        then = observed + years * _YEAR_SECONDS
        gap = np.where(then < start, 3 * (start - then), np.maximum(then - end, 0))
        nearest = np.maximum(nearest, np.exp(-gap / _WEEK_SECONDS))
    return nearest


class Series:
    """The candidates that match the question as the best one does, and say much the same, as in a diary."""

    def __init__(self, question: Question, candidates: Candidates, now: float) -> None:
        self._question, self._candidates = question, candidates
        self._observed = candidates.traits[traits.OBSERVED]
        span = question.time.span
        self.until = seconds(span.end) if span else int(now) + _CLOCK_SKEW_SECONDS
        topic = [at for at, forms in enumerate(question.terms) if question.time_terms.isdisjoint(forms)]
        matched = candidates.matches[topic] > 0
        fit = matched.sum(axis=0) + candidates.vectors @ question.vector * question.understood
        authors, _ = candidates.named_authors(question.terms)
        theirs = candidates.allowed & (np.isin(candidates.traits[traits.AUTHOR], authors) if authors else True)
        self.best = int(np.argmax(np.where(theirs, fit, -np.inf)))
        self._cosines = candidates.vectors @ candidates.vectors[self.best]
        has_neighbours = (np.bincount(candidates.threads) > 1)[candidates.threads]
        self._is_turn = has_neighbours | (candidates.traits[traits.POSITION] > 0)
        is_about_it = 2 * matched[:, self.best].sum() >= max(len(topic), 1)
        self._open: Mask = theirs & (candidates.traits[traits.PASSAGE] == 0) & is_about_it
        alike = self._cosines >= np.where(self._is_turn, _ALIKE_IN_A_THREAD, _ALIKE)
        self.members: Mask = self._open & alike & matched[matched[:, self.best]].all(axis=0)

    def wanted(self) -> list[int]:
        """The few that the question's time calls for, the most wanted first."""
        found = np.flatnonzero(self.members & (self._observed < self.until))
        in_order: list[int] = found[np.argsort(self._observed[found], kind="stable")].tolist()
        if len(set(self._observed[self.members].tolist())) < 2:
            return []
        return (in_order if self._question.time.order == "first" else in_order[::-1])[:_MOST_LIFTED]

    def has_nearer_than(self, member: int) -> bool:
        """Whether another is close to the named time, as one that tells of it a day later is, and this one is not."""
        near = nearness(self._question, self._observed) > _NEAR_IN_TIME
        return bool((near & self.members).any() and not near[member])

    def news(self) -> list[int]:
        """Those that tell of a change to it in other words, as "I moved" does for "I live", the latest first."""
        since = self._observed[self.members & (self._observed < self.until)].max(initial=self._observed[self.best])
        is_later = (since <= self._observed) & (self._observed < self.until)
        found = np.flatnonzero(self._open & is_later & ~self.members & ~self._is_turn & (self._cosines >= _RELATED))
        nearest = found[np.argsort(-self._cosines[found], kind="stable")][:_CROWD].tolist()
        return [at for at in nearest if tells_of_change(self._candidates.memories[at].text)][:_MOST_LIFTED]

    def unsearched(self) -> Window:
        """Where a member would be more wanted than any that has been found."""
        known = self._observed[self.members & (self._observed < self.until)]
        if self._question.time.order == "first":
            return -BEYOND, int(known.min(initial=self.until))
        return int(known.max(initial=-BEYOND)) + 1, self.until


async def search_in_time(
    question: Question, candidates: Candidates, now: float, search: Callable[[Window, int], Awaitable[Candidates]]
) -> Candidates:
    """`search` adds up to so many hits of one window to the candidates so far.

    Each round draws its hits from the part of a series that is left, so a few rounds reach the end of a long one.
    """
    for period in question.time.named[:2]:
        await search((seconds(period.start), seconds(period.end)), _HITS_OF_A_PERIOD)
        candidates = await search((seconds(period.end), seconds(period.end) + _WEEK_SECONDS), _HITS_OF_A_PERIOD)
    seen = 0
    for _ in range(_MOST_SEARCHES):
        series = Series(question, candidates, now)
        if (count := int(series.members.sum())) - seen < _CROWD:
            break
        seen, candidates = count, await search(series.unsearched(), _HITS_OF_A_ROUND)
    return candidates


def lift_in_time(series: Series, scores: Numbers, lowest_to_enter: float) -> list[int]:
    """Puts the wanted members ahead of the others, and makes room for news. Returns all that it raised."""
    wanted, news = series.wanted(), series.news()
    if wanted and not series.has_nearer_than(wanted[0]):
        scores[wanted] = scores[series.members].max() + _STEP * np.arange(len(wanted), 0, -1)
    lifted = [*wanted, *news]
    scores[lifted] = np.maximum(scores[lifted], lowest_to_enter - _STEP)
    return lifted


def admit_what_held_then(question: Question, candidates: Candidates, permission: Permission) -> None:
    """Opens the superseded memories that were right at the time, when that is in the past."""
    span = question.time.span
    if not (seconds(span.end) <= permission.now if span else question.time.order != "latest"):
        return
    by_id = {memory.id: memory for memory in candidates.memories}
    for at in np.flatnonzero(candidates.traits[traits.STATUS] == MEMORY_STATUS_SUPERSEDED).tolist():
        memory = candidates.memories[at]
        successor = by_id.get(superseded_by(memory.standing))
        if not (successor and _gave_way_to_news(memory, successor)):
            continue
        began, ended = memory.observed_at.seconds, successor.observed_at.seconds
        held_then = not span or (began < seconds(span.end) and seconds(span.start) < ended)
        is_cleared = clearance_needed(memory) <= permission.clearance
        is_open = permission.kinds is None or memory.kind in permission.kinds
        if held_then and is_cleared and is_open and candidates.traits[traits.EXPIRES, at] > permission.now:
            candidates.allowed[at] = True


def _gave_way_to_news(memory: Memory, successor: Memory) -> bool:
    """Not to a correction or a new edition. A web page or a model may never have been believed."""
    return (
        successor.status in (MEMORY_STATUS_ACTIVE, MEMORY_STATUS_SUPERSEDED)
        and successor.observed_at.seconds > memory.standing.last_observed_at.seconds
        and successor.standing.version_of != memory.id
        and successor.id not in memory.derived_from
        and not memory.HasField("origin")
        and trust_level(memory.source) > 0
    )
