"""Works backwards from what a task asks, to find whether some doubtful rule could have changed the answer.

The engine draws no conclusion from a call that has no result. That is wrong for whatever needs the conclusion, or
needs its absence, and harmless for everything else. This search tells the two apart, so that one bad value in a
standing fact fails only the tasks that it concerns. It runs only when something is in doubt.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress

from veche_ontology.engine.closure import Closure
from veche_ontology.engine.log import Mark
from veche_ontology.engine.matching import Uncomputable, Undecided
from veche_ontology.language.rules import Aggregate, Binding, Body, Given, Rule, Triple, ground, unify
from veche_ontology.language.values import Term, Variable
from veche_ontology.proofs.explanation import Explainer

_ANY = Variable("?any")
_STEPS_PER_LOOKUP = 20


class Dependence:
    """Follows only the predicates that the `doubtful` rules can affect, and those in `also`."""

    def __init__(
        self, closure: Closure, doubtful: Set[Rule], *, note_all: bool = False, also: Iterable[str] = ()
    ) -> None:
        self._note_all = note_all
        self._closure = closure
        self._doubtful = doubtful
        self._affected = set().union(*(closure.program.downstream(rule.head[0]) for rule in doubtful if rule.head))
        self._affected.update(*map(closure.program.downstream, also))
        self.patterns: list[Triple] = []
        """What the asks look for, of the predicates that it follows."""
        self._seen: set[Triple] = set()
        self.aggregated: dict[str, None] = {}
        """The individuals whose facts an aggregate on the way looked for. With `note_all`, that any atom did."""

    def uses(self, asks: Iterable[Body]) -> Iterator[tuple[Rule, Binding]]:
        """Each doubtful rule that the asks depend on, with what they fix of its conclusion."""
        for body in asks:
            self._read(body, {}, aggregating=self._note_all)
        for pattern in self.patterns:
            for rule, head in () if self._is_certain(pattern) else self._closure.program.concluding[pattern[0]]:
                fixed = [place for place in (1, 2) if pattern[place] is not _ANY]
                binding = unify([head[place] for place in fixed], [pattern[place] for place in fixed], {})
                if binding is not None:
                    if rule in self._doubtful:
                        yield rule, binding
                    self._read(rule.body, binding, aggregating=self._note_all)

    def _read(self, body: Body, binding: Binding, *, aggregating: bool = False) -> None:
        """Matches the body one atom at a time, and notes each affected pattern that it has to look for."""
        if not (aggregating or body.aggregates() or any(atom[0] in self._affected for atom in body.patterns())):
            return
        self._closure.meter.spend(_STEPS_PER_LOOKUP)
        for call in body.calls:
            inputs = [binding.get(term, term) for term in call.inputs]
            if Variable not in map(type, inputs):
                rest = body._replace(calls=tuple(other for other in body.calls if other is not call))
                if isinstance(call.builtin, Aggregate):
                    self._read(call.builtin.body, call.builtin.group(inputs), aggregating=True)
                with suppress(Uncomputable):  # Whoever evaluates this body reports it, if the rest of it holds.
                    for match in self._closure.matcher.results(call, binding) or ():
                        self._read(rest, match, aggregating=aggregating)
                return
        if not body.atoms:
            for atom in body.absent:
                self._note(ground(atom, binding), aggregating)
            return
        atom = min(body.atoms, key=lambda atom: self._breadth(ground(atom, binding)))
        rest = body._replace(atoms=tuple(other for other in body.atoms if other != atom))
        self._note(pattern := ground(atom, binding), aggregating)
        for fact in self._closure.relations[atom[0]].matching(pattern):
            if (extended := unify(atom[1:], fact[1:], binding)) is not None:
                self._read(rest, extended, aggregating=aggregating)

    def _breadth(self, pattern: Triple) -> tuple[bool, bool, int]:
        """What is about a known individual comes first, and of that what is sure, so that patterns stay narrow."""
        anchored = str in map(type, pattern[1:])
        size = len(self._closure.relations[pattern[0]].matching(pattern))
        return not anchored, anchored and pattern[0] in self._affected, size

    def _note(self, atom: Triple, aggregating: bool) -> None:
        if aggregating:
            self.aggregated.update((term, None) for term in atom[1:] if type(term) is str)
        pattern = ground(atom, {term: _ANY for term in atom[1:] if type(term) is Variable})
        if atom[0] in self._affected and pattern not in self._seen:
            self._seen.add(pattern)
            self.patterns.append(pattern)

    def _is_certain(self, pattern: Triple) -> bool:
        """Whether it is a fact that no further conclusion could take away."""
        if not self._closure.relations.reason(pattern):
            return False
        reasons = Explainer(self._closure).support([pattern]).values()
        return all(isinstance(how, Given) or not (how[0].body.absent or how[0].aggregate) for how in reasons)


def check_computable(closure: Closure, since: Mark, asks: Iterable[Body]) -> None:
    """Raises Uncomputable if facts added since the mark left a rule undecided, or the asks depend on such a rule."""
    for position, rule, binding in list(closure.suspicions):
        if position > since[0]:
            written = closure.program.as_written(rule)
            outer = written.body.variables()
            for match in closure.matcher.outcomes(rule.body, binding):
                if type(match) is Undecided:
                    check_rule(closure, written, {name: match[name] for name in outer if name in match})
    doubtful = closure.suspected()
    for rule, binding in Dependence(closure, doubtful).uses(asks) if doubtful else ():
        check_rule(closure, rule, binding)


def aggregated_for(closure: Closure, asks: Iterable[Body]) -> dict[str, None]:
    """The individuals whose facts go, or could go, into an aggregate that the asks depend on."""
    dependence = Dependence(closure, {grouping.written for grouping in closure.program.groupings.values()})
    deque(dependence.uses(asks), maxlen=0)
    return dependence.aggregated


def looked_up_for(closure: Closure, asks: Iterable[Body]) -> dict[str, None]:
    """The individuals of whom one more fact could give the asks an answer, or bring one nearer."""
    dependence = Dependence(closure, {rule for rule in closure.program.rules if rule.place}, note_all=True)
    deque(dependence.uses(asks), maxlen=0)
    return dependence.aggregated


def unknown_needed_for(
    closure: Closure, asks: Iterable[Body], unknown: Mapping[str, Mapping[Term, object]]
) -> tuple[str, Term] | None:
    """A property and one of its subjects in `unknown`, whose values the asks would have looked at."""
    dependence = Dependence(closure, frozenset(), also=unknown)
    deque(dependence.uses(asks), maxlen=0)
    for predicate, subject, _ in dependence.patterns:
        if (subjects := unknown.get(predicate)) and (subject is _ANY or subject in subjects):
            return predicate, next(iter(subjects)) if subject is _ANY else subject
    return None


def check_rule(closure: Closure, rule: Rule, binding: Binding) -> None:
    """Raises Uncomputable for a match that is undecided, unless its conclusion holds for some other reason."""
    for match in closure.matcher.outcomes(rule.body, binding):
        if type(match) is Undecided and not (rule.head and closure.relations.reason(ground(rule.head, match))):
            error = match.explained(rule.body)
            error.rule = rule.name
            raise error
