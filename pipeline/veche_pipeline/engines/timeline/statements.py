"""The sentences of memories, each with the time at which it was so."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time
from functools import cached_property

from veche_pipeline.core.clock import time_in
from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.text import is_english, terms
from veche_pipeline.text.changes import tells_of_change
from veche_pipeline.text.periods import NamedPeriod, Period, named_periods
from veche_pipeline.text.references import References, references
from veche_pipeline.text.tenses import infinitives, is_past_tense
from veche_schemas.v1.memory_pb2 import KIND_CONSTRAINT, KIND_EPISODE, Memory

_STARTS = re.compile(r"\b(?:from|since|as of|starting|effective|ab|seit|depuis|desde)(?: on| in)? ?$", re.IGNORECASE)
# "Moved to 22 June" and "was due on 3 March" give a date as their news.
_IS_THE_NEWS = re.compile(r"\b(?:to|until|till|for|by|due|was|auf|bis|au|al)(?: on| the| den)? ?$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class DatedStatement:
    source: SourceText
    memory: Memory
    text: str
    observed: datetime

    @cached_property
    def terms(self) -> frozenset[str]:
        """With its author's, since "I" means them."""
        said = " ".join([self.text, *infinitives(self.text)])
        return frozenset([*terms(said, unigrams=True), *self.source.title_terms])

    @cached_property
    def references(self) -> References:
        return references(self.text)

    @cached_property
    def tells_of_change(self) -> bool:
        return tells_of_change(self.text)

    @cached_property
    def is_event(self) -> bool:
        """Whether it only tells what happened. A state, or a change of one, holds until something replaces it."""
        if self.tells_of_change:
            return False
        return is_past_tense(self.text) if is_english(self.text) else self.memory.kind == KIND_EPISODE

    @cached_property
    def named(self) -> list[NamedPeriod]:
        return named_periods(self.text, self.observed.date())

    @cached_property
    def own_period(self) -> Period | None:
        """When it happened or takes effect, if it says: "We moved last week", "From 1 March the rent is 980"."""
        if len(self.named) != 1:
            return None
        (named,) = self.named
        before = self.text[: self.text.index(named.written)]
        if _STARTS.search(before) or _STARTS.search(named.written.split()[0]):
            return named.period
        has_happened = named.period.start <= self.observed.date() and (self.is_event or is_past_tense(self.text))
        return named.period if has_happened and not _IS_THE_NEWS.search(before) else None

    @cached_property
    def period(self) -> Period:
        return self.own_period or Period.of("day", self.observed.date())

    @cached_property
    def as_of(self) -> datetime:
        if self.period.start <= self.observed.date() < self.period.end:
            return self.observed
        return datetime.combine(self.period.start, time(), UTC)

    @property
    def order(self) -> tuple[datetime, int]:
        """Memories that were sent together have one time. Of those, one that tells of a change is the later."""
        return self.as_of, self.tells_of_change * (1 + self.memory.standing.revision)

    def is_of(self, periods: Sequence[Period]) -> bool:
        """Whether it was so within one of them, or names a time within one."""
        own = [self.period, *(each.period for each in self.named)]
        return any(period.overlaps(asked) for period in own for asked in periods)

    def bears_on(self, periods: Sequence[Period]) -> bool:
        """Whether it is of that time, or may still have held then."""
        return self.is_of(periods) or (not self.is_event and any(self.period.start < each.end for each in periods))


def statements_of(sources: Iterable[SourceText]) -> Iterator[DatedStatement]:
    """One that was said again later comes twice, since something else may have held in between."""
    for source in sources:
        if (memory := source.memory) and memory.kind != KIND_CONSTRAINT and memory.HasField("observed_at"):
            moments = [memory.observed_at, *[memory.standing.last_observed_at] * memory.HasField("standing")]
            for observed in sorted(set(map(time_in, moments))):
                yield from (DatedStatement(source, memory, text, observed) for text in source.sentences)


def is_dated(memory: Memory) -> bool:
    """A passage of a document has the date of its import, which says nothing of when it held."""
    return memory.kind != KIND_CONSTRAINT and memory.HasField("observed_at") and not memory.HasField("origin")
