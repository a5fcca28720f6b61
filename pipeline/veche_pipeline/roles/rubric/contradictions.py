"""Finds claims that contradict each other. A false alarm costs an answer, so both must plainly be about one thing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from veche_pipeline.models.small import CONTRADICTION, Nli
from veche_pipeline.roles.rubric.parts import Backed
from veche_pipeline.text import is_english, terms
from veche_pipeline.text.statements import is_negated, labels, names, numbers
from veche_schemas.v1.memory_pb2 import KIND_EPISODE

_LEAST_LIKENESS = 0.7
_MOST_MODEL_PAIRS = 6
_SURE = 0.95


@dataclass(frozen=True)
class Stance:
    """What one claim is about, and what it says of that."""

    backed: Backed

    @property
    def text(self) -> str:
        return self.backed.claim.text

    @cached_property
    def topic(self) -> list[str]:
        return [term for term in terms(self.text) if term.isalpha() and not is_negated(term)]

    @cached_property
    def numbers(self) -> set[str]:
        return numbers(self.text)

    @cached_property
    def names(self) -> set[str]:
        return set(terms(" ".join(names(self.text))))

    @cached_property
    def subject(self) -> set[str]:
        """What sets it apart from its like: a number early in it ("crate 2"), and its title if it names no one."""
        own = {number for word, number in labels(self.text) if terms(word) == self.topic[:1]}
        return own if self.names else own.union(*(source.title_terms for source in self.backed.sources))

    def is_like(self, other: "Stance") -> bool:
        mine, theirs = set(self.topic), set(other.topic)
        shared = len(mine & theirs)
        return (
            shared >= 2 and shared >= _LEAST_LIKENESS * min(len(mine), len(theirs)) and 3 * shared >= len(mine | theirs)
        )

    def differs_from(self, other: "Stance") -> bool:
        """By a number that each has and the other lacks, or by a denial of the same words."""
        if self.numbers - other.numbers and other.numbers - self.numbers:
            return True
        return is_negated(self.text) != is_negated(other.text) and len(set(self.topic) ^ set(other.topic)) <= 1


async def contradictions(question: str, claims: Sequence[Backed], nli: Nli | None) -> list[tuple[Backed, Backed]]:
    stances = [Stance(backed) for backed in claims if not backed.observed and not _is_event(backed)]
    if len({source.ref for stance in stances for source in stance.backed.sources}) < 2:
        return []
    asked = set(terms(question))
    found, unclear = [], []
    for one, other in combinations(stances, 2):
        if one.is_like(other) and _are_rivals(one, other, asked):
            if one.differs_from(other):
                found.append((one.backed, other.backed))
            elif not any(source.memory for source in (*one.backed.sources, *other.backed.sources)):
                unclear.append((one, other))
    for one, other in unclear[:_MOST_MODEL_PAIRS] if nli and is_english(question) else ():
        if nli and (await nli.judge([(one.text, other.text), (other.text, one.text)]))[:, CONTRADICTION].min() > _SURE:
            found.append((one.backed, other.backed))
    return found


def _is_event(backed: Backed) -> bool:
    """Two things that happened do not contradict each other, however alike they sound."""
    return any(source.memory and source.memory.kind == KIND_EPISODE for source in backed.sources)


def _are_rivals(one: Stance, other: Stance, asked: set[str]) -> bool:
    return one.backed.sources != other.backed.sources
