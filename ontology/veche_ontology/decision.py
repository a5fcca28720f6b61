"""One task's overlay: its facts go in, its asks are answered, and its violations are collected."""

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import chain, islice
from operator import attrgetter
from typing import NamedTuple, Self

from veche_ontology.asks import AskAnswerer
from veche_ontology.engine.identity import merge_values
from veche_ontology.engine.matching import Uncomputable, Undecided
from veche_ontology.engine.relations import SUBJECT
from veche_ontology.failures import inconsistency, quoting, uncomputable
from veche_ontology.language.facts import FactReader
from veche_ontology.language.limits import TASK_LIMITS
from veche_ontology.language.rules import ESCALATE, VIOLATION, Body, Given, Triple
from veche_ontology.language.syntax import Sentence
from veche_ontology.language.values import Term, Variable, plain
from veche_ontology.memory_faults import MemoryClashes, UnusableMemories
from veche_ontology.probes import ProbeResult
from veche_ontology.proofs.dependence import aggregated_for, check_computable, looked_up_for, unknown_needed_for
from veche_ontology.proofs.explanation import HIDDEN, Explainer
from veche_ontology.proofs.hypotheses import Witnesses, may_be_same
from veche_ontology.remembering import Remembered, remembered_by
from veche_ontology.spellings import MOST_CAVEATS, RuleTexts, Spellings, individuals, near_names
from veche_ontology.standing import StandingFacts
from veche_schemas.v1.rules_pb2 import ORIGIN_MEMORY, ORIGIN_MODEL, ORIGIN_RULE, ORIGIN_TASK, Conclusion, Violation

_FROM_TASK, _FROM_MODEL, _KEPT = Given(ORIGIN_TASK), Given(ORIGIN_MODEL), Given(ORIGIN_RULE)
_REASON = Variable("?reason")
_ABOUT = attrgetter("about")


class Verdict(NamedTuple):
    conclusions: list[Conclusion]
    violations: list[Violation]
    memory_ids: Sequence[str] = ()
    """The memories that the proofs rest on or the gaps and caveats quote, masked ones included."""
    left_out: Sequence[str] = ()
    """Memories about the task's individuals that the rules could not use."""
    near_misses: Sequence[str] = ()
    """Names and texts of the task that are nearly, but not quite, ones that the rules know."""
    probed: Sequence[ProbeResult] = ()
    fired: Set[str] = frozenset()
    """With `trace`, the names of the team's rules whose bodies held."""
    escalations: Sequence[Violation] = ()
    """What the rules `escalate` of the task's own case. Empty if the ontology declares that name."""

    remembered: Remembered = Remembered()
    """What the `remember` rules leave for later tasks."""

    @property
    def caveats(self) -> list[str]:
        return [*self.left_out, *self.near_misses]


class Overlay:
    """Used with `with`, which throws the overlay away, and turns a call without a result into a Failure."""

    def __init__(self, standing: StandingFacts, witnesses: Witnesses, hidden: Set[str], *, room: int) -> None:
        self._closure = closure = standing.closure
        self._hidden = hidden
        self._clashes = [standing.clashes()]
        closure.meter.start(TASK_LIMITS, room)
        self.explainer = Explainer(closure, hidden, standing.others_stating)
        self._answerer = AskAnswerer(closure, self.explainer, witnesses, names_differ=True)
        self._bottom = self._start = closure.mark()
        self._stated: list[Triple] = []
        self._spellings = [standing.spellings()]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            if isinstance(error, Uncomputable):
                raise uncomputable(self.explainer, error) from None
        finally:
            self._closure.rollback(self._bottom)

    def recall(self, memories: Mapping[str, Sequence[Triple]]) -> None:
        """Adds the memories of the task's own scope. They are its background, not its doing."""
        for memory_id, facts in memories.items():
            self._give(facts, Given(ORIGIN_MEMORY, memory_id))
        self._spellings.append(Spellings(memories.items()))
        self._clashes.append(MemoryClashes())
        self._clashes[-1].add(self._closure, self._settle())
        self._start = self._closure.mark()

    def state(self, facts: Sequence[Triple]) -> list[Triple]:
        """Returns the clashes that the task has caused."""
        self._stated += facts
        self._give(facts, _FROM_TASK)
        return self._settle()

    def admit(self, extracted: Sequence[Triple], reported: Sequence[str]) -> list[Triple]:
        """As `state`, for a model's facts. A `reported` fact that they would clear is kept, and all that follows."""
        closure = self._closure
        self._stated += extracted
        while True:
            mark = closure.mark()
            closure.give(extracted, _FROM_MODEL)
            clashes = self._settle()
            cleared = [fact for predicate in reported for fact in closure.lost_since(mark, predicate)]
            if not cleared:
                return clashes
            closure.rollback(mark)
            self.explainer.preserve(cleared)
            for fact in cleared:
                closure.credit(fact, _KEPT)

    def conclude(self, texts: Sequence[str], asks: Sequence[Sentence]) -> list[Conclusion]:
        return list(map(self._answerer.conclude, texts, asks))

    def probe(self, text: str, probe: Sentence) -> ProbeResult:
        return self._answerer.probe(text, probe)

    def remembered(self, rules: Sequence[Sentence], reader: FactReader) -> Remembered:
        return remembered_by(rules, self._closure, self.explainer, reader)

    def holds(self, probe: Sentence) -> bool:
        return probe.head is None and next(self._closure.matcher.matches(probe.body, {}), None) is not None

    def knows(self, individual: str, ontology: Spellings) -> bool:
        """Whether any fact names it, of the task, a memory or the ontology."""
        in_background = any(individual in each for each in (ontology, *self._spellings))
        return in_background or any(individual in fact[1:] for fact in self._stated)

    def near_misses(self, asks: Sequence[Sentence], ontology: Spellings, texts: RuleTexts) -> dict[str, str]:
        """Caveats, each with the memory that it quotes, or else ""."""
        names = near_names(self._named(asks), [ontology, *self._spellings], self._hidden)
        return dict(islice(chain(names, ((caveat, "") for caveat in texts.near_misses(self._stated))), MOST_CAVEATS))

    def violations(self, asks: Sequence[Sentence]) -> list[Violation]:
        """Those that the task adds, and those of the individuals that it names. A hidden one loses its reason."""
        relation = self._closure.relations[VIOLATION]
        if not relation.facts:
            return []
        of_named = [fact for individual in self._named(asks) for fact in relation.lookup(SUBJECT)(individual) or ()]
        violations = []
        for fact in dict.fromkeys(self._closure.new_since(self._start, VIOLATION) + of_named):
            if not self.explainer.is_secret(fact):
                violations.append(Violation(subject=plain(fact[1]), reason=plain(fact[2])))
            elif fact in of_named or self.explainer.has_secret_value(fact):
                violations.append(Violation(subject=plain(fact[1]), reason=HIDDEN))
            else:
                continue
            self.explainer.prove(violations[-1].proof, [fact])
        return sorted(violations, key=lambda violation: (violation.subject, violation.reason))

    def escalations(self, individual: str) -> list[Violation]:
        """Those that the task adds, and those of `individual` and its facts' subjects. None is left out as hidden."""
        relation = self._closure.relations[ESCALATE]
        if not relation.facts:
            return []
        own = dict.fromkeys([individual, *(fact[1] for fact in self._stated)])
        of_own = [fact for subject in own for fact in relation.lookup(SUBJECT)(subject) or ()]
        found = []
        for fact in dict.fromkeys(self._closure.new_since(self._start, ESCALATE) + of_own):
            is_secret = self.explainer.is_secret(fact)
            subject = HIDDEN if is_secret and fact[1] not in own else plain(fact[1])
            found.append(Violation(subject=subject, reason=HIDDEN if is_secret else plain(fact[2])))
            self.explainer.prove(found[-1].proof, [fact])
        return sorted(found, key=lambda each: (each.subject, each.reason))

    def check_background(
        self,
        asks: Sequence[Sentence],
        reported: Sequence[str],
        unusable: Sequence[UnusableMemories],
        unanswered: Sequence[Body],
    ) -> dict[str, str]:
        """After the proofs are written: refuses answers that doubtful facts could have bent, or gives caveats.

        `unanswered` are the probes that found nothing. No proof shows which individuals they looked at.
        """
        closure = self._closure
        if closure.suspicions or closure.suspects:
            check_computable(closure, self._start, self._sought(asks, reported))
        for each in unusable:
            if each.unknown:
                self._check_known(self._sought(asks, reported), each)
        if not any(map(_ABOUT, (*self._clashes, *unusable))):
            return {}
        aggregated = aggregated_for(closure, self._sought(asks, reported))
        concerned = self._named(asks) | individuals([*self.explainer.facts, *self.explainer.absences]) | aggregated
        clashes = (clash for each in self._clashes for name in concerned for clash in each.about.get(name, ()))
        if open_clashes := list(filter(closure.relations.reason, clashes)):
            raise inconsistency(self.explainer, "memories that this task concerns contradict each other", open_clashes)
        # The fact that was left out may be the very one that a `not` or an aggregate looked for, under its old name.
        for need, names in (("an aggregate", aggregated), ("a `not`", concerned if self.explainer.absences else {})):
            for memory_id, caveat in self._left_out(unusable, names).items():
                raise quoting([memory_id], f"the answer needs {need}, but {caveat} (correct or forget it)")
        if unanswered and any(map(_ABOUT, unusable)):
            concerned |= looked_up_for(closure, unanswered)
        return self._left_out(unusable, concerned)

    def fired(self) -> set[str]:
        outcomes = self._closure.matcher.outcomes
        written = (rule for rule in self._closure.program.rules if rule.place)
        return {rule.name for rule in written if any(type(each) is not Undecided for each in outcomes(rule.body, {}))}

    def _check_known(self, sought: Sequence[Body], unusable: UnusableMemories) -> None:
        if needed := unknown_needed_for(self._closure, sought, unusable.unknown):
            predicate, subject = needed
            memory_id = min(unusable.unknown[predicate][subject])
            what = "a fact above this clearance" if memory_id in self._hidden else f"{predicate} of {plain(subject)}"
            where = "" if memory_id in self._hidden else f" (see memory {memory_id})"
            why = "which is not known because the latest change to its row was not stored"
            raise quoting([memory_id], f"the answer needs {what}, {why}{where}")

    def _left_out(self, unusable: Sequence[UnusableMemories], names: Iterable[Term]) -> dict[str, str]:
        return dict(pair for each in unusable for pair in each.describe(names, self._hidden).items())

    def _sought(self, asks: Sequence[Sentence], reported: Sequence[str]) -> list[Body]:
        """All that the verdict speaks of."""
        of_named = [(predicate, name, _REASON) for predicate in reported for name in self._named(asks)]
        return [*map(Sentence.whole, asks), *(Body((atom,)) for atom in (*of_named, *self.explainer.absences))]

    def _give(self, facts: Sequence[Triple], given: Given) -> None:
        """A known fact is credited anew when that makes its proof shorter or open to the reader."""
        for fact in self._closure.give(facts, given):
            reason = self._closure.relations.reason(fact)
            if given is _FROM_TASK or not isinstance(reason, Given) or reason.memory_id in self._hidden:
                self._closure.credit(fact, given)

    def _settle(self) -> list[Triple]:
        self._closure.settle()
        return merge_values(self._closure, self._start, _may_be_same)

    def _named(self, asks: Sequence[Sentence]) -> dict[str, None]:
        return individuals([*self._stated, *(atom for ask in asks for atom in ask.whole().patterns())])


def _may_be_same(left: Term, right: Term) -> bool:
    return may_be_same(left, right, names_differ=True)
