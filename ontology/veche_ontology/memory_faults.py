"""Standing facts that cannot be trusted: those that contradict each other, and those that the team cannot use.

Both arise when a new team version meets old memories. They must neither stop a whole tenant nor bend an answer in
silence, so each is indexed by the individuals that it is about, and touches only the tasks that concern those.
"""

from collections.abc import Iterable, Set

from veche_ontology.engine.closure import Closure
from veche_ontology.language.rules import Triple
from veche_ontology.language.values import Term
from veche_ontology.proofs.explanation import Explainer


class MemoryClashes:
    """Clashes, by the subject of each remembered fact that takes part."""

    def __init__(self) -> None:
        self.about: dict[Term, dict[Triple, None]] = {}

    def add(self, closure: Closure, clashes: Iterable[Triple]) -> None:
        for clash in clashes:
            for fact, given in Explainer(closure).leaves([clash]).items():
                if given.memory_id:
                    self.about.setdefault(fact[1], {})[clash] = None


class UnusableMemories:
    """Memories with a fact that was left out."""

    def __init__(self) -> None:
        self.reasons: dict[str, str] = {}
        self.about: dict[Term, dict[str, None]] = {}
        self.unknown: dict[str, dict[Term, set[str]]] = {}
        """By property, each subject whose values are not known, with the memories that say so. See ValidFacts."""
        self._subjects: dict[str, set[Term]] = {}
        self._unknown_of: dict[str, set[tuple[str, Term]]] = {}

    def add(self, memory_id: str, faults: Iterable[tuple[Term, str]], unknown: Iterable[tuple[str, Term]] = ()) -> None:
        for predicate, subject in unknown:
            self.reasons.setdefault(memory_id, f"its {predicate} is not known")
            self._unknown_of.setdefault(memory_id, set()).add((predicate, subject))
            self.unknown.setdefault(predicate, {}).setdefault(subject, set()).add(memory_id)
        for subject, reason in faults:
            self.reasons.setdefault(memory_id, reason)
            self._subjects.setdefault(memory_id, set()).add(subject)
            self.about.setdefault(subject, {})[memory_id] = None

    def remove(self, memory_id: str) -> None:
        self.reasons.pop(memory_id, None)
        for subject in self._subjects.pop(memory_id, ()):
            del self.about[subject][memory_id]
            if not self.about[subject]:
                del self.about[subject]
        for predicate, subject in self._unknown_of.pop(memory_id, ()):
            subjects = self.unknown[predicate]
            subjects[subject].discard(memory_id)
            if not subjects[subject]:
                del subjects[subject]
            if not subjects:
                del self.unknown[predicate]

    def describe(self, individuals: Iterable[Term], hidden: Set[str]) -> dict[str, str]:
        """By memory id."""
        memory_ids = {memory_id: None for individual in individuals for memory_id in self.about.get(individual, ())}
        return {
            memory_id: "a memory above this clearance has a fact that the rules cannot use"
            if memory_id in hidden
            else f"memory {memory_id} has a fact that the rules cannot use: {self.reasons[memory_id]}"
            for memory_id in memory_ids
        }
