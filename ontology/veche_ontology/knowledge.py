"""One tenant's standing facts, and decisions over them."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence, Set
from types import MappingProxyType
from typing import TYPE_CHECKING

from veche_ontology.decision import Decision, Verdict, keep_violations
from veche_ontology.engine.closure import Closure, collection_paused
from veche_ontology.limits import TASK_LIMITS, LimitReached
from veche_ontology.rules import Triple, statement
from veche_ontology.standing import Standing
from veche_ontology.values import Term
from veche_schemas.errors import Failure, Invalid
from veche_schemas.v1.error_pb2 import ERROR_CODE_INCONSISTENT
from veche_schemas.v1.rules_pb2 import Fact

if TYPE_CHECKING:
    from veche_ontology.ontology import Ontology

_NO_MEMORIES: Mapping[str, Sequence[Fact]] = MappingProxyType({})


class _Unusable:
    """Facts of memories that this team version cannot use, and the individuals that they are about."""

    def __init__(self) -> None:
        self.reasons: dict[str, str] = {}
        self.about: dict[Term, dict[str, None]] = {}
        self._individuals: dict[str, set[Term]] = {}

    def add(self, memory_id: str, reason: str, individuals: Iterable[Term]) -> None:
        self.reasons.setdefault(memory_id, reason)
        for individual in individuals:
            self._individuals.setdefault(memory_id, set()).add(individual)
            self.about.setdefault(individual, {})[memory_id] = None

    def remove(self, memory_id: str) -> None:
        self.reasons.pop(memory_id, None)
        for individual in self._individuals.pop(memory_id, ()):
            del self.about[individual][memory_id]
            if not self.about[individual]:
                del self.about[individual]

    def refuse_defaults(self, absences: Iterable[Triple], hidden: Set[str]) -> None:
        """A fact that was left out may be the very one that a `not` looked for, under its old name."""
        for atom in absences:
            for memory_id in (memory_id for term in atom[1:] for memory_id in self.about.get(term, ())):
                if memory_id in hidden:
                    cause = "a `not`, but a memory above this clearance has a fact that the team's rules cannot use"
                else:
                    cause = (
                        f"`not {statement(atom)}`, but memory {memory_id} has a fact about the same individual "
                        f"that the team's rules cannot use ({self.reasons[memory_id]})"
                    )
                raise Failure(ERROR_CODE_INCONSISTENT, f"the answer needs {cause}. Replace or forget that memory.")


class Knowledge:
    """Synchronous, and for one thread at a time. A decision leaves nothing behind, however it ends."""

    def __init__(self, ontology: "Ontology") -> None:
        self._ontology = ontology
        self._standing = Standing(Closure(ontology.closure.program, ontology.closure))
        self._unusable = _Unusable()

    @property
    def unusable(self) -> Mapping[str, str]:
        """By memory id, why some or all of its facts were left out."""
        return self._unusable.reasons

    def add(self, memory_id: str, facts: Sequence[Fact]) -> None:
        """Replaces what the memory stated before. Never fails, so that one old memory cannot stop a tenant.

        A fact that this version of the team cannot read, or whose consequences pass a limit, is left out and listed
        in `unusable`. Facts that contradict others are kept. Either fails only the tasks that it concerns.
        """
        if memory_id in self._standing or memory_id in self._unusable.reasons:
            self.retract(memory_id)
        self._add(memory_id, self._readable(memory_id, facts, self._unusable))

    def add_all(self, memories: Iterable[tuple[str, Sequence[Fact]]]) -> None:
        """As `add` for each, but quicker for many."""
        with collection_paused():
            for memory_id, facts in memories:
                self.add(memory_id, facts)

    def retract(self, memory_id: str) -> None:
        """Removes the memory's facts and all that followed only from them. An unknown id is ignored."""
        self._unusable.remove(memory_id)
        if memory_id in self._standing and not self._standing.retract(memory_id):
            remaining, shared = self._standing, self._ontology.closure
            self._standing = Standing(Closure(shared.program, shared))
            for other_id, facts in remaining:
                self._add(other_id, facts)

    def clashes(self, facts: Sequence[Fact], memories: Mapping[str, Sequence[Fact]] = _NO_MEMORIES) -> list[str]:
        """The memories that these facts contradict, among the standing ones and `memories`.

        Raises Invalid, or Failure when the facts pass a limit or contradict only themselves or the ontology.
        """
        triples, closure = self._ontology.read(facts), self._standing.closure
        recalled = {id: self._readable(id, stated, _Unusable()) for id, stated in memories.items()}
        closure.meter.start(TASK_LIMITS, len(triples) + self._standing.count // 10)
        try:
            decision = Decision(self._standing, self._ontology.witnesses, frozenset())
            decision.recall(recalled)
            rivals: dict[str, None] = {}
            for clash in decision.state(triples):
                leaves = decision.explainer.leaves([clash])
                stated = [fact for fact, given in leaves.items() if given.memory_id]
                if not stated:
                    raise decision.inconsistency("the facts are inconsistent", [clash])
                for fact in stated:
                    narrow = (memory_id for memory_id, others in recalled.items() if fact in others)
                    rivals |= dict.fromkeys([leaves[fact].memory_id, *self._standing.others_stating(fact), *narrow])
            return list(rivals)
        finally:
            closure.rollback((0, 0))

    def decide(
        self,
        facts: Sequence[Fact],
        asks: Sequence[str],
        *,
        memories: Mapping[str, Sequence[Fact]] = _NO_MEMORIES,
        extracted: Sequence[Fact] = (),
        hidden: Set[str] = frozenset(),
        trace: bool = False,
    ) -> Verdict:
        """Answers each ask over the standing facts and the task's own.

        `memories` are those of the task's narrower scope. `extracted` are a model's facts: proofs mark them, and
        they clear no violation. `hidden` names the memories above the reader's clearance, which the rules read but
        no answer or proof shows. Raises Invalid, or a Failure that lists a clash or names a limit.
        """
        ontology, closure = self._ontology, self._standing.closure
        stated, sentences = ontology.read(facts), ontology.read_asks(asks)
        guessed = ontology.read(extracted, "extracted") if extracted else ()
        unusable = [self._unusable]
        closure.meter.start(TASK_LIMITS, sum(map(len, memories.values())))
        try:
            decision = Decision(self._standing, ontology.witnesses, hidden)
            if memories:
                unusable.append(_Unusable())
                decision.recall({id: self._readable(id, given, unusable[1]) for id, given in memories.items()})
            if clashes := decision.state(stated):
                raise decision.inconsistency("the task's facts are inconsistent", clashes)
            conclusions = decision.conclude(asks, sentences)
            if guessed:
                if clashes := decision.state(guessed, by_model=True):
                    raise decision.inconsistency("the facts that the model extracted are inconsistent", clashes)
                conclusions = list(map(keep_violations, conclusions, decision.conclude(asks, sentences), sentences))
            for left_out in unusable:
                if left_out.about:
                    left_out.refuse_defaults(decision.explainer.absences, hidden)
            memory_ids = list(dict.fromkeys(decision.explainer.facts.values()))
            return Verdict(conclusions, decision.violations(), memory_ids, decision.fired() if trace else frozenset())
        finally:
            closure.rollback((0, 0))

    def _add(self, memory_id: str, facts: Sequence[Triple]) -> None:
        try:
            self._standing.add(memory_id, facts)
        except LimitReached as limit:
            self._unusable.add(memory_id, str(limit), (t for fact in facts for t in fact[1:] if type(t) is str))

    def _readable(self, memory_id: str, facts: Sequence[Fact], unusable: _Unusable) -> list[Triple]:
        try:
            return self._ontology.read(facts)
        except Invalid:
            triples = []
        for fact in facts:
            try:
                triples += self._ontology.read([fact])
            except Invalid as invalid:
                unusable.add(memory_id, invalid.error.message, self._individuals(fact))
        return triples

    def _individuals(self, fact: Fact) -> Iterable[Term]:
        for name in (fact.subject, fact.object):
            with contextlib.suppress(ValueError):
                yield self._ontology.vocabulary.individuals.resolve(name)
