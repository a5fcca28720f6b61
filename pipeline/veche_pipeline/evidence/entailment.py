"""Judges one statement against the sentences closest to it, by NLI, word overlap, names and numbers."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from veche_pipeline.models.small.pairs import CONTRADICTION, ENTAILMENT
from veche_pipeline.text import terms
from veche_pipeline.text.denials import has_denial
from veche_pipeline.text.statements import names, numbers
from veche_schemas.v1.result_pb2 import VERDICT_CONTRADICTED, VERDICT_SUPPORTED, VERDICT_UNSUPPORTED, Verdict

# `python -m benchmarks.roles.fit_support` prints these two.
WEIGHTS = {"entailment": 0.36, "contradiction": -0.3, "overlap": 0.9, "unknown name": -0.76, "candidates": -0.28}
LEAST_SCORE = 0.39

LEAST_OVERLAP = 0.15  # Below it NLI is not asked, since it calls half of all unrelated pairs contradictions.
_SURE = 0.9
_FEW_CANDIDATES = 15
_MOST_CANDIDATES = 100  # Past this the bar stays where it is: only a plain entailment still clears it.
_OVERLAP_WITHOUT_NLI = 0.8
_BOUND = re.compile(
    r"\b(?:than|before|after|over|under|least|most|above|below|about|around|nearly|almost|century|\d+0s)\b"
)
_SWEEPING = re.compile(r"\b(?:all|any|every|always|only|never)\b")


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict.ValueType
    reason: str
    sure: bool = False  # The statement's own wording can be relied on, and not only the sentences behind it.


@dataclass(frozen=True)
class Comparison:
    statement: str
    premise: str
    surroundings: str  # The premise with its neighbours, which may name who is meant.
    candidates: int  # How many sentences the premise was picked from.

    @cached_property
    def overlap(self) -> float:
        claimed = set(_roots(self.statement))
        return len(claimed.intersection(_roots(self.premise))) / (len(claimed) or 1)

    @cached_property
    def has_unknown_name(self) -> bool:
        after_first_word = self.statement.partition(" ")[2]
        return not set(_roots(" ".join(names(after_first_word)))) <= set(_roots(self.surroundings))

    def features(self, odds: Sequence[float]) -> dict[str, float]:
        return {
            "entailment": math.log(odds[ENTAILMENT]),
            "contradiction": math.log(odds[CONTRADICTION]),
            "overlap": self.overlap,
            "unknown name": self.has_unknown_name,
            # Among many sentences, a few resemble any statement by chance.
            "candidates": math.log(min(max(self.candidates, 1), _MOST_CANDIDATES)),
        }

    def veto(self, entailment: float) -> str:
        """What rules the statement out, whatever its score. NLI is poor at numbers, so it may only judge a bound."""
        entailed, statement = entailment > 0.5, self.statement.lower()
        missing = sorted(numbers(statement) - numbers(self.premise))
        if missing and not (entailed and _BOUND.search(statement)):
            return f"The evidence does not have the number {missing[0]}."
        if not entailed and self.has_unknown_name:
            return "It names someone or something that the evidence does not."
        if not entailed and _SWEEPING.search(statement) and not _SWEEPING.search(self.premise.lower()):
            return "It is more sweeping than the evidence."
        return ""

    def is_coincidence(self, entailment: float) -> bool:
        """Shared words can make up for NLI's doubt only in a short source, where they are not there by chance."""
        return self.candidates > _FEW_CANDIDATES and entailment < 1 / 3

    def by_model(self, odds: Sequence[float]) -> Judgement:
        if odds[CONTRADICTION] > 0.5:
            return Judgement(VERDICT_CONTRADICTED, "The evidence says otherwise.")
        if reason := self.veto(odds[ENTAILMENT]):
            return Judgement(VERDICT_UNSUPPORTED, reason)
        if self.is_coincidence(odds[ENTAILMENT]):
            return Judgement(VERDICT_UNSUPPORTED, "The evidence has some of its words, but does not say it.")
        if sum(WEIGHTS[name] * value for name, value in self.features(odds).items()) < LEAST_SCORE:
            return Judgement(VERDICT_UNSUPPORTED, "The evidence does not bear all of it out.")
        return Judgement(VERDICT_SUPPORTED, "It follows from the evidence.", sure=odds[ENTAILMENT] >= _SURE)

    def by_words(self) -> Judgement:
        """For other languages, and with NLI off. It is never sure: leaving words out can change the meaning."""
        if self.overlap < LEAST_OVERLAP:
            return Judgement(VERDICT_UNSUPPORTED, "The evidence is about something else.")
        if self.overlap >= _OVERLAP_WITHOUT_NLI and has_denial(self.statement) != has_denial(self.premise):
            return Judgement(VERDICT_CONTRADICTED, "One of the claim and the evidence denies what the other says.")
        if reason := self.veto(entailment=0):
            return Judgement(VERDICT_UNSUPPORTED, reason)
        known = _roots(self.premise)
        remaining = iter(known)
        in_order = all(root in remaining for root in _roots(self.statement) if root in known)
        if self.overlap < _OVERLAP_WITHOUT_NLI or not in_order:
            return Judgement(VERDICT_UNSUPPORTED, "The evidence does not have its words in that order.")
        return Judgement(VERDICT_SUPPORTED, "The evidence has its words, in the same order.")


def _roots(text: str) -> list[str]:
    """Cruder than stems, so that "Italy" meets "Italian"."""
    return [term[:4] if term.isalpha() else term for term in terms(text)]
