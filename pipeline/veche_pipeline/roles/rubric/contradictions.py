"""Finds claims that contradict each other. A false alarm costs an answer, so both must plainly be about one thing."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

from veche_pipeline.evidence.in_place import without_leads
from veche_pipeline.models.small.pairs import CONTRADICTION, Nli
from veche_pipeline.roles.parts import Backed
from veche_pipeline.roles.rubric.backing import quoted
from veche_pipeline.text import is_english, terms
from veche_pipeline.text.changes import denies_a_change
from veche_pipeline.text.denials import has_denial
from veche_pipeline.text.references import are_about_different_things
from veche_pipeline.text.statements import NUMBER_WORDS, names, quantities, subject
from veche_schemas.v1.memory_pb2 import KIND_EPISODE

_MOST_MODEL_PAIRS = 6
_SURE = 0.95
_CONDITION = re.compile(r"\b(?:for|if|when|unless|except|during|on|per)\b([^,.;]{0,60})", re.IGNORECASE)
_COPULA = re.compile(r"\b(?:is|are|was|were)\b")
_MONTHS = "January February March April May June July August September October November December"
_NO_TOPIC = frozenset(terms(f"{_MONTHS} {' '.join(NUMBER_WORDS)} not no never cannot don doesn didn isn aren wasn"))


class Stance:
    """What one claim is about, and what it says of that."""

    def __init__(self, backed: Backed) -> None:
        self.backed = backed
        self.text = backed.claim.text
        self.terms = set(terms(self.text))
        self.topic = _topic(self.terms)

    @cached_property
    def numbers(self) -> dict[str, set[str]]:
        return quantities(self.text)

    def counts_beyond(self, other: "Stance") -> set[str]:
        """What the numbers count that it has and `other` lacks."""
        return {hint for number, hints in self.numbers.items() if number not in other.numbers for hint in hints}

    @cached_property
    def subject(self) -> set[str]:
        """In a text about its title, "it" and "the population" are the title's."""
        own = subject(self.text)
        about = [
            source.title_terms
            for source in self.backed.sources
            if not own or set(source.title_terms[:2]) <= set(terms(source.sentences[0]))
        ]
        return set(terms(own)).union(*([] if names(own) else about))

    @cached_property
    def circumstances(self) -> set[str]:
        """Opening at six on Mondays does not contradict opening at nine on Sundays."""
        return _topic(set(terms(" ".join([*_CONDITION.findall(self.text), *names(self.text.partition(" ")[2])]))))

    def is_like(self, other: "Stance") -> bool:
        shared = len(self.topic & other.topic)
        return (
            shared >= max(2, 0.6 * min(len(self.topic), len(other.topic)), 0.4 * len(self.topic | other.topic))
            and self._is_independent_of(other)
            and not are_about_different_things(self.text, other.text)
            and self.subject <= other.terms | other.subject
            and other.subject <= self.terms | self.subject
        )

    def _is_independent_of(self, other: "Stance") -> bool:
        """A document's sections differ on purpose, also once each is a memory of its own."""
        return {each.document for each in self.backed.sources} != {each.document for each in other.backed.sources}

    def differs_from(self, other: "Stance") -> bool:
        """By another number for the same thing, or by a denial of the same words."""
        if not (self.circumstances <= other.topic and other.circumstances <= self.topic):
            return False
        if self.counts_beyond(other) & other.counts_beyond(self):
            return not (denies_a_change(self.text, other.text) or denies_a_change(other.text, self.text))
        return has_denial(self.text) != has_denial(other.text) and len(self.topic ^ other.topic) <= 1

    def may_differ_from(self, other: "Stance", asked: set[str]) -> bool:
        """By a word or two where the question wants its answer, as Berlin and Paris do. Memory has its own check."""
        own, theirs = self.topic - other.topic, other.topic - self.topic
        return (
            0 < len(own) <= 2
            and 0 < len(theirs) <= 2
            and (bool(_COPULA.search(self.text)) or own <= self.circumstances)  # A shop can sell bread and cheese.
            and self.numbers.keys() == other.numbers.keys()
            and 2 * len(asked & self.topic & other.topic) >= len(asked)
            and not any(source.memory for source in (*self.backed.sources, *other.backed.sources))
        )


async def contradictions(question: str, claims: Sequence[Backed], nli: Nli | None) -> list[tuple[Backed, Backed]]:
    """A conclusion is compared by its quotes, so that nothing a model wrote can win a conflict or reach a result.

    Quotes that one conclusion has weighed against each other, such as a limit and a price, are not compared.
    """
    concluded = [backed for backed in claims if backed.is_concluded]
    beneath = [await quoted([place], each.work) for each in concluded for place in without_leads(each.places)]
    pairs = await _among(question, [*(backed for backed in claims if not backed.is_concluded), *beneath], nli)
    return [
        (one, other)
        for one, other in pairs
        if other not in beneath or not any(_cites_both(each, one, other) for each in concluded)
    ]


def _cites_both(conclusion: Backed, one: Backed, other: Backed) -> bool:
    return all(each.places and each.places[-1] in conclusion.places for each in (one, other))


async def _among(question: str, claims: Sequence[Backed], nli: Nli | None) -> list[tuple[Backed, Backed]]:
    comparable = [backed for backed in claims if not (backed.observed or _is_event(backed))]
    if len({source for backed in comparable for source in backed.sources}) < 2:
        return []
    alike = [(one, other) for one, other in combinations(map(Stance, comparable), 2) if one.is_like(other)]
    found = [(one, other) for one, other in alike if one.differs_from(other)]
    if nli and alike and is_english(question):
        asked = _topic(set(terms(question)))
        unclear = [
            (one, other) for one, other in alike if (one, other) not in found and one.may_differ_from(other, asked)
        ]
        texts = list(dict.fromkeys((one.text, other.text) for one, other in unclear))[:_MOST_MODEL_PAIRS]
        opposed = {pair for pair in texts if (await nli.judge([pair, pair[::-1]]))[:, CONTRADICTION].min() > _SURE}
        found += [(one, other) for one, other in unclear if (one.text, other.text) in opposed]
    return [(one.backed, other.backed) for one, other in found]


def _topic(found: set[str]) -> set[str]:
    return {term for term in found - _NO_TOPIC if term.isalpha()}


def _is_event(backed: Backed) -> bool:
    """Two things that happened do not contradict each other, however alike they sound."""
    return any(source.memory and source.memory.kind == KIND_EPISODE for source in backed.sources)
