"""Everything that follows from a set of facts, kept up to date as facts come and go.

Each fact records one reason, whose premises are older than it, so reasons never run in a circle. When a fact goes,
so does whatever recorded it as a premise, and what has another derivation comes back. Rules without `not` fire at
once. Rules with `not`, and aggregates, wait on an agenda, lowest stratum first, until nothing else is left to do.

Changes are logged. `rollback` undoes them, which is how a task's overlay costs only what the task touches.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from veche_ontology.engine.joins import Trigger, Triggers
from veche_ontology.engine.log import Mark, changes
from veche_ontology.engine.matching import Matcher, Undecided
from veche_ontology.engine.program import Program
from veche_ontology.engine.relations import Relations, remove
from veche_ontology.engine.tallies import Tallies
from veche_ontology.language.limits import LimitReached, Meter
from veche_ontology.language.rules import (
    Binding,
    Derivation,
    Given,
    Reason,
    Rule,
    Triple,
    absences,
    derive,
    ground,
    premises,
    unify,
)

_STEPS_PER_FACT = 5


class Closure:
    def __init__(self, program: Program, shared: "Closure | None" = None) -> None:
        """`shared` must be settled and must never change again."""
        self.program = program
        self.relations: Relations = Relations(shared.relations if shared else None)
        self.added: list[Triple] = []
        """The log of additions, and from `_drawn` on the queue of facts whose consequences are still to be drawn."""
        self.arrived: list[Triple] = []
        """New facts that some `not` may have counted on being absent."""
        self.meter = Meter(self.added)
        self.matcher = Matcher(self.relations, self.meter)
        self.tallies = Tallies(program.groupings, self.relations, self.meter)
        self.suspicions: list[tuple[int, Rule, Binding]] = []
        """Since the last commit: where in the log a rule's call had no result, and what was bound by then."""
        self.suspects: frozenset[Rule] = shared.suspects if shared else frozenset()
        """The rules, as written, that this had happened to by the last commit."""
        self._drawn = 0
        self._replaced: list[tuple[int, Triple, Reason]] = []
        self._agenda: defaultdict[int, list[tuple[Triple, Derivation]]] = defaultdict(list)
        self._triggers = Triggers(self._trigger)

    def give(self, facts: Iterable[Triple], reason: Reason) -> list[Triple]:
        """Adds facts, to take effect at `settle`. Returns those that were there already, and leaves them be."""
        relations, added, known = self.relations, self.added, []
        for fact in facts:
            present = relations[fact[0]].facts
            if fact in present:
                known.append(fact)
            else:
                present[fact] = reason
                added.append(fact)
        return known

    def credit(self, fact: Triple, reason: Given) -> None:
        """Changes the reason of a fact that is present."""
        present = self.relations[fact[0]].facts
        self._replaced.append((len(self.added), fact, present[fact]))
        present[fact] = reason

    def fire_unconditional(self) -> None:
        """Runs the rules that no fact would ever trigger."""
        for rule in self.program.runnable:
            if not rule.body.atoms:
                self._fire(rule, {})

    def settle(self, withdrawn: Iterable[Triple] = ()) -> None:
        """Draws all consequences. After LimitReached the closure is unusable until it is rolled back."""
        try:
            self._propagate()
            if withdrawn:
                self._withdraw(withdrawn)
            while self._drawn < len(self.added) or self.arrived or self._agenda or self.tallies.due:
                if self._drawn < len(self.added):
                    self._propagate()
                elif self.arrived:
                    self._withdraw(self._defeated())
                elif self.tallies.due and (not self._agenda or min(self.tallies.due) < min(self._agenda)):
                    self._tally()
                else:
                    self._apply_defaults(self._agenda.pop(min(self._agenda)))
        except LimitReached as limit:
            reason = self.relations.reason(self.added[-1]) if self.added else None
            if reason is None or isinstance(reason, Given):
                raise
            raise LimitReached(f"{limit}; the last rule to fire was `{reason[0].name}`") from None

    def mark(self) -> Mark:
        return len(self.added), len(self._replaced)

    def new_since(self, mark: Mark, predicate: str) -> list[Triple]:
        """The facts of one predicate that hold now and did not at the mark."""
        present = self.relations[predicate].facts
        if not present:
            return []
        added, old = changes(self.added, self._replaced, mark, predicate)
        return [fact for fact in added if fact in present and fact not in old]

    def lost_since(self, mark: Mark, predicate: str) -> list[Triple]:
        """The facts of one predicate that held at the mark and no longer do."""
        present = self.relations[predicate].facts
        return [fact for fact in changes(self.added, self._replaced, mark, predicate)[1] if fact not in present]

    def rollback(self, mark: Mark) -> None:
        """Returns to a mark that was taken while the closure was settled."""
        while len(self._replaced) > mark[1]:
            position, fact, reason = self._replaced.pop()
            self._remove_added(position)
            self.relations[fact[0]].restore(fact, reason)
        self._remove_added(mark[0])
        self._drawn = mark[0]
        self.arrived.clear()
        self._agenda.clear()
        self.tallies.rollback()
        while self.suspicions and self.suspicions[-1][0] > mark[0]:
            self.suspicions.pop()

    def commit(self) -> None:
        if self.suspicions:
            self.suspects = self.suspected()
            self.suspicions.clear()
        self.tallies.commit()
        self.added.clear()
        self._replaced.clear()
        self._drawn = 0

    def defer(self, fact: Triple, derivation: Derivation) -> None:
        self.meter.spend(4 * _STEPS_PER_FACT)
        self._agenda[self.program.levels[derivation[0]]].append((fact, derivation))

    def interpret(self, rule: Rule, seed: int, fact: Triple) -> None:
        self._fire(rule, unify(rule.body.atoms[seed][1:], fact[1:], {}))

    def suspect(self, rule: Rule, seed: int, fact: Triple) -> None:
        self.suspicions.append((len(self.added), rule, unify(rule.body.atoms[seed][1:], fact[1:], {}) or {}))

    def suspected(self) -> frozenset[Rule]:
        """The rules, as written, that may have left something undecided. All others are sure not to have."""
        return self.suspects.union(self.program.as_written(rule) for _, rule, _ in self.suspicions)

    def _trigger(self, predicate: str) -> Trigger:
        return self.tallies.watching(predicate, self.program.source(predicate).bind(self))

    def _propagate(self) -> None:
        added, triggers = self.added, self._triggers
        while self._drawn < len(added):
            batch = added[self._drawn : self._drawn + 1024]
            self._drawn += len(batch)
            for fact in batch:
                triggers[fact[0]](fact)
            self.meter.spend(_STEPS_PER_FACT * len(batch))

    def _fire(self, rule: Rule, binding: Binding | None) -> None:
        for fact, derivation in list(self._derivations(rule, binding)):
            if rule.body.absent:
                self.defer(fact, derivation)
            else:
                self.give([fact], derivation)

    def _derivations(self, rule: Rule, binding: Binding | None) -> Iterator[tuple[Triple, Derivation]]:
        if binding is not None:
            for match in self.matcher.candidates(rule.body, binding):
                if type(match) is Undecided:
                    self.suspicions.append((len(self.added), rule, dict(match)))
                else:
                    yield derive(rule, match)

    def _tally(self) -> None:
        """Old results go first, with all that followed from them, so that nothing ever sees two for one group."""
        if outdated := self.tallies.outdated():
            self._withdraw(outdated)
            return
        results, unfit = self.tallies.work_out()
        for fact, derivation in results:
            self.give([fact], derivation)
        self.suspicions += [(len(self.added), rule, group) for rule, group in unfit]

    def _apply_defaults(self, waiting: list[tuple[Triple, Derivation]]) -> None:
        reason, any_match = self.relations.reason, self.relations.any_match
        for fact, derivation in waiting:
            if not any(map(any_match, absences(derivation))) and all(map(reason, premises(derivation))):
                self.give([fact], derivation)

    def _negations(self, fact: Triple, matches: int) -> Iterator[tuple[Rule, Binding]]:
        """Each rule with a `not` that covers the fact, and what the fact fixes of its match.

        A `not` that covers more than `matches` facts is passed over: it failed before and it fails now.
        """
        for rule, atom in self.program.negators[fact[0]]:
            if (found := unify(atom[1:], fact[1:], {})) is not None:
                binding = {variable: found[variable] for variable in rule.body.variables() if variable in found}
                covered = self.relations[fact[0]].matching(ground(atom, binding))
                if len(covered) <= matches or not any(islice(covered, matches, None)):
                    yield rule, binding

    def _resting_on(self, rule: Rule, binding: Binding | None) -> list[Triple]:
        return [fact for fact, how in self._derivations(rule, binding) if self.relations.reason(fact) == how]

    def _defeated(self) -> list[Triple]:
        news = Counter(fact[0] for fact in self.arrived)
        negations = (negation for fact in self.arrived for negation in self._negations(fact, news[fact[0]]))
        distinct = {(rule, *binding.items()): (rule, binding) for rule, binding in negations}
        self.arrived.clear()
        return [fact for negation in distinct.values() for fact in self._resting_on(*negation)]

    def _withdraw(self, facts: Iterable[Triple]) -> None:
        doomed = list(dict.fromkeys(facts))
        seen = set(doomed)
        for fact in doomed:
            dependents = self.tallies.leaving(fact)
            for rule, n in self.program.readers[fact[0]]:
                dependents += self._resting_on(rule, unify(rule.body.atoms[n][1:], fact[1:], {}))
            for dependent in dependents:
                if dependent not in seen:
                    seen.add(dependent)
                    doomed.append(dependent)
        self._replaced += [(len(self.added), fact, self.relations[fact[0]].facts[fact]) for fact in doomed]
        remove(self.relations, doomed)
        for fact in doomed:
            self._rederive(fact)
            for negation in self._negations(fact, 0):
                self._fire(*negation)

    def _rederive(self, fact: Triple) -> None:
        for rule, head in self.program.writers[fact[0]]:
            binding = unify(head[1:], fact[1:], {})
            if rule.body.absent:
                self._fire(rule, binding)
            elif found := next(self._derivations(rule, binding), None):
                self.give([fact], found[1])
                return

    def _remove_added(self, position: int) -> None:
        remove(self.relations, self.added[position:])
        del self.added[position:]
