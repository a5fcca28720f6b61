"""Supposes something in a throwaway overlay, to see what would follow.

A variable is supposed as an Unknown, which stands for anything at all. What follows then holds for every
individual, unless it counts on a `not` or an aggregate: a real individual may well have facts that the Unknown lacks.
"""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from veche_ontology.engine.closure import Closure
from veche_ontology.engine.identity import merge_values
from veche_ontology.engine.matching import Uncomputable
from veche_ontology.language.builtin.comparison import MIRRORED, ORDERINGS, ordered
from veche_ontology.language.rules import (
    DIFFERENT_FROM,
    SAME_AS,
    THING,
    Aggregate,
    Binding,
    Body,
    Call,
    Given,
    Rule,
    Triple,
    absences,
    ground,
    premises,
)
from veche_ontology.language.values import Term, Unknown, Variable
from veche_ontology.proofs.explanation import Explainer
from veche_schemas.v1.rules_pb2 import ORIGIN_ASSUMPTION

_ASSUMED = Given(ORIGIN_ASSUMPTION)
_WITNESS_DEPTH = 2
_STEPS_PER_HYPOTHESIS = 100

Witnesses = Mapping[str, Sequence[tuple[str, Body]]]
"""By class: an axiom that promises each member ?x some neighbour, and what holds of them."""


class Supposition(NamedTuple):
    binding: Binding
    """With an Unknown for each variable that had no value."""
    clash: Triple | None
    absent: list[Triple]
    general: bool
    """Whether some Unknown was needed."""


class Hypotheses:
    def __init__(self, closure: Closure, explainer: Explainer, witnesses: Witnesses, *, names_differ: bool) -> None:
        """With `names_differ`, a functional property's two named values clash, as they do in a task."""
        self._closure = closure
        self._explainer = explainer
        self._witnesses = witnesses
        self._names_differ = names_differ

    @contextlib.contextmanager
    def suppose(self, body: Body, binding: Binding) -> Iterator[Supposition]:
        closure, mark = self._closure, self._closure.mark()
        closure.meter.spend(_STEPS_PER_HYPOTHESIS)
        try:
            binding = self._assume(body, binding)
            self._add_witnesses(mark[0])
            absent = [ground(atom, binding) for atom in body.absent]
            clashes = merge_values(closure, mark, self._may_merge)
            supposed = Supposition(binding, None, absent, Unknown in map(type, binding.values()))
            # What contradicts a secret outright would tell it, one guess at a time.
            shown = (clash for clash in clashes if not any(map(self._explainer.is_secret, premises(clash[1]))))
            yield supposed._replace(clash=next((c for c in shown if self._is_certain([c], supposed)), None))
        finally:
            closure.rollback(mark)

    def refute(self, body: Body, binding: Binding, proof: Any) -> bool:
        """Whether asserting the body would be inconsistent. If so, writes why to `proof`."""
        closure, explainer = self._closure, self._explainer
        if failed := self._failing_call(body, binding):
            explainer.prove_failure(proof, *failed)
            return True
        with self.suppose(body, binding) as supposed:
            against = (fact for atom in supposed.absent for fact in closure.relations[atom[0]].matching(atom))
            shown = (f for f in against if not explainer.is_secret(f) and self._is_certain([f], supposed))
            if found := supposed.clash or next(shown, None):
                explainer.prove(proof, [found])
            return found is not None

    def establish(self, body: Body, head: Body, proof: Any) -> bool:
        """Whether the head holds wherever the body does. If so, writes why to `proof`."""
        with self.suppose(body, {}) as supposed:
            if supposed.clash:
                self._explainer.prove(proof, [supposed.clash])
                return True
            return self.confirm(head, supposed, proof)

    def confirm(self, body: Body, supposed: Supposition, proof: Any) -> bool:
        """Whether the body holds within a supposition. If so, writes why to `proof`."""
        if supposed.general and body.aggregates():
            return False
        if not all(self._rules_out(ground(atom, supposed.binding), supposed, proof) for atom in body.absent):
            return False
        positive = body._replace(absent=())
        for match in self._closure.matcher.matches(positive, supposed.binding):
            facts = [ground(atom, match) for atom in body.atoms]
            if self._is_certain(facts, supposed) and not self._explainer.withholds(positive, match):
                self._explainer.prove_match(proof, positive, match)
                return True
        return (
            len(body.atoms) == 1 and not body.calls and self.by_identity(ground(body.atoms[0], supposed.binding), proof)
        )

    def by_identity(self, atom: Triple, proof: Any) -> bool:
        """Shows what is true of individuals without being stored."""
        predicate, subject, value = atom
        if Variable in (type(subject), type(value)):
            return False
        if predicate == THING or (predicate == SAME_AS and subject == value):
            self._explainer.prove_by_definition(proof, atom)
            return True
        return predicate == DIFFERENT_FROM and self.refute(Body(((SAME_AS, subject, value),)), {}, proof)

    def _failing_call(self, body: Body, binding: Binding) -> tuple[Call, Binding] | None:
        """One that fails whatever the facts. A call that has no result refutes nothing."""
        for call in body.calls:
            with contextlib.suppress(Uncomputable):
                results = None if isinstance(call.builtin, Aggregate) else self._closure.matcher.results(call, binding)
                if results == []:
                    return call, binding
                if results and len(results) == 1:
                    binding = results[0]
        return None

    def _is_certain(self, facts: Iterable[Triple], supposed: Supposition) -> bool:
        """Whether the facts would follow whatever the Unknowns turned out to be."""
        granted = list(map(_shape, supposed.absent))
        reasons = self._explainer.support(facts).values() if supposed.general else ()
        derivations = [reason for reason in reasons if not isinstance(reason, Given) and not reason[0].merges]
        if any(derivation[0].aggregate for derivation in derivations):
            return False
        return all(_shape(atom) in granted for derivation in derivations for atom in absences(derivation))

    def _rules_out(self, atom: Triple, supposed: Supposition, proof: Any) -> bool:
        if _shape(atom) in map(_shape, supposed.absent):
            self._explainer.prove_match(proof, Body(absent=(atom,)), {})
            return True
        return self.refute(Body((atom,)), {}, proof)

    def _assume(self, body: Body, known: Binding) -> Binding:
        binding = dict(known)
        for call in body.calls:
            if call.builtin.name == "swrlb:equal" and (results := self._closure.matcher.results(call, binding)):
                binding = results[0]
        unknowns = {name: Unknown(str(name)) for name in body.variables() if name not in binding}
        binding |= unknowns
        for call in body.calls:
            if (name := call.builtin.name) in ORDERINGS:
                left, right = call.arguments
                for comparison, term, bound in ((name, left, right), (MIRRORED[name], right, left)):
                    if term in unknowns and not isinstance(limit := binding.get(bound, bound), Unknown):
                        unknowns[term].bounds.append((comparison, limit))
        self._closure.give([ground(atom, binding) for atom in body.atoms], _ASSUMED)
        self._closure.settle()
        return binding

    def _add_witnesses(self, start: int) -> None:
        """Gives each Unknown the neighbours that `some` restrictions promise it, which rules cannot."""
        closure, numbers = self._closure, itertools.count(1)
        for _ in range(_WITNESS_DEPTH if self._witnesses else 0):
            news, start = closure.added[start:], len(closure.added)
            for predicate, subject, _ in news:
                if isinstance(subject, Unknown) and (predicate, subject, None) in closure.relations[predicate].facts:
                    for axiom, promised in self._witnesses.get(predicate, ()):
                        binding: Binding = {name: Unknown(f"?some{next(numbers)}") for name in promised.variables()}
                        binding[Variable("?x")] = subject
                        member = (predicate, subject, None)
                        for fact in (ground(atom, binding) for atom in promised.atoms):
                            closure.give([fact], (Rule(axiom, Body((member,)), fact), member))
            closure.settle()

    def _may_merge(self, left: Term, right: Term) -> bool:
        for one, other in ((left, right), (right, left)):
            if isinstance(one, Unknown):
                return isinstance(other, Unknown) or all(_allows(name, other, limit) for name, limit in one.bounds)
        return may_be_same(left, right, names_differ=self._names_differ)


def may_be_same(left: Term, right: Term, *, names_differ: bool) -> bool:
    """An anonymous individual has no name to differ by."""
    if not (isinstance(left, str) and isinstance(right, str)):
        return False
    return not names_differ or left.startswith("_:") or right.startswith("_:")


def _allows(comparison: str, value: Term, limit: Term) -> bool:
    try:
        return ordered(comparison, value, limit)
    except (TypeError, ValueError):
        return False


def _shape(atom: Triple) -> tuple[object, ...]:
    return tuple("?" if type(term) is Variable else term for term in atom)
