"""One task's overlay: its facts go in, its asks are answered, and its violations are collected."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from veche_ontology.asks import Inquiry
from veche_ontology.explanation import Explainer
from veche_ontology.hypotheses import Witnesses, may_be_same
from veche_ontology.identity import merge_values
from veche_ontology.rules import CLASH, VIOLATION, Given, Triple
from veche_ontology.standing import Standing
from veche_ontology.syntax import Sentence
from veche_ontology.values import Term, plain
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_INCONSISTENT
from veche_schemas.v1.rules_pb2 import (
    ORIGIN_MEMORY,
    ORIGIN_MODEL,
    ORIGIN_TASK,
    TRUTH_TRUE,
    Conclusion,
    Violation,
)

_FROM_TASK, _FROM_MODEL = Given(ORIGIN_TASK), Given(ORIGIN_MODEL)
_CLASHES_IN_A_MESSAGE = 3


class Verdict(NamedTuple):
    conclusions: list[Conclusion]
    violations: list[Violation]
    memory_ids: Sequence[str] = ()
    """The memories that the proofs rest on, masked ones included."""
    fired: Set[str] = frozenset()
    """With `trace`, the names of the team's rules whose bodies held."""


class Decision:
    """The caller rolls the closure back afterwards."""

    def __init__(self, standing: Standing, witnesses: Witnesses, hidden: Set[str]) -> None:
        self._closure = standing.closure
        self._hidden = hidden
        self.explainer = Explainer(standing.closure, hidden, standing.others_stating)
        self._inquiry = Inquiry(standing.closure, self.explainer, witnesses, names_differ=True)
        self._start = self._closure.mark()
        self._stated: list[Triple] = []
        self._violations: dict[Triple, Violation] = {}

    def recall(self, memories: Mapping[str, Sequence[Triple]]) -> None:
        """Adds the memories of the task's own scope. They are its background, not its doing."""
        for memory_id, facts in memories.items():
            self._give(facts, Given(ORIGIN_MEMORY, memory_id))
        self._settle()
        self._start = self._closure.mark()

    def state(self, facts: Sequence[Triple], *, by_model: bool = False) -> list[Triple]:
        """Returns the clashes that the task has caused."""
        self._stated += facts
        self._give(facts, _FROM_MODEL if by_model else _FROM_TASK)
        return self._settle()

    def conclude(self, texts: Sequence[str], asks: Sequence[Sentence]) -> list[Conclusion]:
        conclusions = list(map(self._inquiry.conclude, texts, asks))
        relations = self._closure.relations
        if relations[CLASH].facts:
            self._refuse_standing_clashes(self._named(asks))
        if relations[VIOLATION].facts:
            lookup = relations[VIOLATION].lookup(1)
            about_named = [fact for individual in self._named(asks) for fact in lookup(individual) or ()]
            for fact in [*self._closure.new_since(self._start, VIOLATION), *about_named]:
                if fact not in self._violations and not self.explainer.is_secret(fact):
                    violation = self._violations[fact] = Violation(subject=plain(fact[1]), reason=plain(fact[2]))
                    self.explainer.prove(violation.proof, [fact])
        return conclusions

    def violations(self) -> list[Violation]:
        """All that were found, even if a later fact cleared them."""
        return sorted(self._violations.values(), key=lambda violation: (violation.subject, violation.reason))

    def fired(self) -> set[str]:
        matches = self._closure.matcher.matches
        return {r.name for r in self._closure.program.rules if r.place and next(matches(r.body, {}), None) is not None}

    def inconsistency(self, opening: str, clashes: Iterable[Triple]) -> Failure:
        distinct: dict[frozenset[Triple], str] = {}
        for clash in clashes:
            distinct.setdefault(frozenset(self.explainer.leaves([clash])), self.explainer.describe_clash(clash))
            if len(distinct) == _CLASHES_IN_A_MESSAGE:
                break
        return Failure(ERROR_CODE_INCONSISTENT, f"{opening}: {'; '.join(distinct.values())}")

    def _give(self, facts: Sequence[Triple], given: Given) -> None:
        """A known fact is credited anew when that makes its proof shorter or open to the reader."""
        for fact in self._closure.give(facts, given):
            reason = self._closure.relations.reason(fact)
            if given is not _FROM_MODEL and (
                given is _FROM_TASK or not isinstance(reason, Given) or reason.memory_id in self._hidden
            ):
                self._closure.credit(fact, given)

    def _settle(self) -> list[Triple]:
        self._closure.settle()
        return merge_values(self._closure, self._start, _may_be_same)

    def _named(self, asks: Sequence[Sentence]) -> dict[Term, None]:
        bodies = [body for ask in asks for body in (ask.body, ask.head) if body]
        atoms = [*self._stated, *(atom for body in bodies for atom in body.atoms + body.absent)]
        return {term: None for atom in atoms for term in atom[1:] if type(term) is str}

    def _refuse_standing_clashes(self, named: Mapping[Term, None]) -> None:
        """Memories that contradict each other stop the tasks that they concern, and no others."""
        used, concerning = self.explainer.facts, []
        for clash in self._closure.relations[CLASH].facts:
            stated = [fact for fact, given in self.explainer.leaves([clash]).items() if given.memory_id]
            if any(fact in used or fact[1] in named for fact in stated):
                concerning.append(clash)
        if concerning:
            raise self.inconsistency("memories that this task depends on contradict each other", concerning)


def keep_violations(before: Conclusion, after: Conclusion, ask: Sentence) -> Conclusion:
    """What a model read out of text may add to the answers about violations, but never take from them."""
    reads = [atom[0] == VIOLATION for body in (ask.body, ask.head) if body for atom in body.absent]
    if any(reads) and before.truth != TRUTH_TRUE:
        return before
    if before.truth == TRUTH_TRUE and ask.head is None and any(atom[0] == VIOLATION for atom in ask.body.atoms):
        known = [answer.bindings for answer in before.answers]
        before.answers.extend(answer for answer in after.answers if answer.bindings not in known)
        return before
    return after


def _may_be_same(left: Term, right: Term) -> bool:
    return may_be_same(left, right, names_differ=True)
