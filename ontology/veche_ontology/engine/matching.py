"""Finds the matches of any body, choosing the most selective atom at each step.

Asks and retraction run here. Nothing that a task sends is ever compiled.
"""

from collections.abc import Collection, Iterator

from veche_ontology.engine.relations import Relations
from veche_ontology.language.limits import Meter
from veche_ontology.language.rules import Binding, Body, Call, Triple, ground, unify
from veche_ontology.language.values import Variable

_STEPS_PER_FACT = 20


class Matcher:
    def __init__(self, relations: Relations, meter: Meter) -> None:
        self._relations = relations
        self._meter = meter

    def matches(self, body: Body, binding: Binding) -> Iterator[Binding]:
        """The facts must not change until the iterator is dropped."""
        found = self.candidates(body, binding)
        if not body.absent:
            return found
        any_match = self._relations.any_match
        return (match for match in found if not any(any_match(ground(atom, match)) for atom in body.absent))

    def candidates(self, body: Body, binding: Binding) -> Iterator[Binding]:
        """The matches, were there no `not`."""
        return self._extend(body.atoms, body.calls, binding)

    def results(self, call: Call, binding: Binding) -> list[Binding] | None:
        """None while an input is unbound."""
        inputs = [binding.get(term, term) for term in call.inputs]
        if Variable in map(type, inputs):
            return None
        extended = (unify(call.outputs, row, binding) for row in call.builtin.rows(self._meter, *inputs))
        return [match for match in extended if match is not None]

    def _extend(self, atoms: tuple[Triple, ...], calls: tuple[Call, ...], binding: Binding) -> Iterator[Binding]:
        for n, call in enumerate(calls):
            if (results := self.results(call, binding)) is not None:
                rest = calls[:n] + calls[n + 1 :]
                return (match for result in results for match in self._extend(atoms, rest, result))
        return self._join(atoms, calls, binding) if atoms else iter([binding])

    def _join(self, atoms: tuple[Triple, ...], calls: tuple[Call, ...], binding: Binding) -> Iterator[Binding]:
        best, facts = self._most_selective(atoms, binding)
        _, subject, value = atoms[best]
        rest = atoms[:best] + atoms[best + 1 :]
        for fact in facts:
            self._meter.spend(_STEPS_PER_FACT + 2 * len(atoms))
            if subject != value or fact[1] == fact[2]:
                match = binding.copy()
                if type(subject) is Variable:
                    match[subject] = fact[1]
                if type(value) is Variable:
                    match[value] = fact[2]
                yield from self._extend(rest, calls, match) if rest or calls else (match,)

    def _most_selective(self, atoms: tuple[Triple, ...], binding: Binding) -> tuple[int, Collection[Triple]]:
        choices = []
        for n, atom in enumerate(atoms):
            facts = self._relations[atom[0]].matching(ground(atom, binding))
            if len(facts) <= 1:
                return n, facts
            choices.append((n, facts))
        return min(choices, key=lambda choice: len(choice[1]))
