"""Finds the matches of any body, choosing the most selective atom at each step.

Asks and retraction run here. Nothing that a task sends is ever compiled.
"""

from collections.abc import Collection, Iterator, Sequence

from veche_ontology.engine.relations import Relations
from veche_ontology.language.builtin.definition import Undefined
from veche_ontology.language.limits import Meter
from veche_ontology.language.rules import Aggregate, Binding, Body, Call, Triple, ground, unify
from veche_ontology.language.tally import Tally, UnfitValue
from veche_ontology.language.values import Term, Unknown, Variable

_STEPS_PER_FACT = 20


class Uncomputable(Exception):
    """Everything in a body holds but for a call that has no result, so nobody can tell whether the body does."""

    def __init__(self, call: Call, binding: Binding, cause: str, facts: Sequence[Triple] = ()) -> None:
        super().__init__(cause)
        self.call, self.binding = call, binding
        self.facts = facts
        """Those that gave the call its values."""
        self.body, self.match = Body(), binding
        """Where the call stands, and how the rest of that was matched."""
        self.rule = ""
        """Its name. Empty for an ask."""


class Undecided(Binding):
    """What would be a match, if the call that `error` names had a result."""

    def __init__(self, binding: Binding, error: Uncomputable) -> None:
        super().__init__(binding)
        self.error = error

    def explained(self, body: Body) -> Uncomputable:
        facts = [*(ground(atom, self) for atom in body.atoms), *self.error.facts]
        error = Uncomputable(self.error.call, self.error.binding, str(self.error), facts)
        error.body, error.match = body, self
        return error


class Matcher:
    def __init__(self, relations: Relations, meter: Meter) -> None:
        self._relations = relations
        self._meter = meter

    def matches(self, body: Body, binding: Binding) -> Iterator[Binding]:
        """The facts must not change until the iterator is dropped. It raises Uncomputable."""
        found = self.outcomes(body, binding)
        return _decided(body, found) if body.calls else found

    def outcomes(self, body: Body, binding: Binding) -> Iterator[Binding]:
        """The matches, and among them the Undecided."""
        found = self.candidates(body, binding)
        return (match for match in found if not self._is_denied(body, match)) if body.absent else found

    def candidates(self, body: Body, binding: Binding) -> Iterator[Binding]:
        """The outcomes, were there no `not`."""
        return self._extend(body.atoms, body.calls, binding)

    def results(self, call: Call, binding: Binding) -> list[Binding] | None:
        """None while an input is unbound. Raises Uncomputable."""
        inputs = [binding.get(term, term) for term in call.inputs]
        if Variable in map(type, inputs):
            return None
        if isinstance(call.builtin, Aggregate):
            rows = [] if Unknown in map(type, inputs) else self._aggregated(call, call.builtin, inputs, binding)
        else:
            try:
                rows = call.builtin.rows(self._meter, *inputs)
            except Undefined as cause:
                raise Uncomputable(call, binding, str(cause)) from None
        extended = (unify(call.outputs, row, binding) for row in rows)
        return [match for match in extended if match is not None]

    def members(self, aggregate: Aggregate, group: Sequence[Term]) -> Iterator[Binding]:
        """What the aggregate ranges over, given the values of its shared variables. It raises Uncomputable."""
        return self.matches(aggregate.counted, aggregate.group(group))

    def _aggregated(
        self, call: Call, aggregate: Aggregate, group: Sequence[Term], binding: Binding
    ) -> list[tuple[Term, ...]]:
        members = list(self.members(aggregate, group))
        values = [member.get(aggregate.target, aggregate.target) for member in members]
        try:
            result = Tally(aggregate.name).plus(values).result()
        except UnfitValue as cause:
            facts = aggregate.body.grounded(members[values.index(cause.value)]).atoms
            raise Uncomputable(call, binding, str(cause), facts) from None
        return [] if result is None else [(result,)]

    def _is_denied(self, body: Body, match: Binding) -> bool:
        absent: Sequence[Triple] = body.absent
        if type(match) is Undecided:
            uncomputed = set(body.variables()) - match.keys()
            absent = [atom for atom in absent if uncomputed.isdisjoint(atom[1:])]
        return any(self._relations.any_match(ground(atom, match)) for atom in absent)

    def _extend(self, atoms: tuple[Triple, ...], calls: tuple[Call, ...], binding: Binding) -> Iterator[Binding]:
        for n, call in enumerate(calls):
            try:
                results = self.results(call, binding)
            except Uncomputable as error:
                # The rest may yet rule the match out, wherever it was written, as `?n != 0` does for `?a / ?n`.
                return _undecided(self._extend(atoms, calls[:n] + calls[n + 1 :], binding), error)
            if results is not None:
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


def _undecided(matches: Iterator[Binding], error: Uncomputable) -> Iterator[Binding]:
    return (Undecided(match, error) for match in matches)


def _decided(body: Body, outcomes: Iterator[Binding]) -> Iterator[Binding]:
    for match in outcomes:
        if type(match) is Undecided:
            raise match.explained(body)
        yield match
