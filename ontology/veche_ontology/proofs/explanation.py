"""Builds proofs from the reasons that facts record, and masks what the reader may not see."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from functools import cached_property
from types import MappingProxyType
from typing import Any

from veche_ontology.engine.closure import Closure
from veche_ontology.language.rules import (
    Aggregate,
    Binding,
    Body,
    Call,
    Derivation,
    Given,
    Reason,
    Triple,
    absences,
    ground,
    premises,
    statement,
)
from veche_ontology.language.tally import Tally
from veche_ontology.language.values import Variable
from veche_ontology.proofs.itemising import equation, itemised, itemised_in
from veche_ontology.proofs.masking import HiddenTotals, masks_in, told_by
from veche_ontology.proofs.steps import absent, computed, conditions
from veche_schemas.v1.rules_pb2 import ORIGIN_BUILTIN, ORIGIN_HIDDEN, ORIGIN_RULE, ProofStep

HIDDEN = "a fact above this clearance"
_MASKED = ProofStep(fact=HIDDEN, origin=ORIGIN_HIDDEN)
_UNTOLD = Variable("?hidden")
_STEPS_PER_FACT = 30
_FACTS_IN_A_MESSAGE = 12
_NO_TOTALS: Mapping[Triple, Derivation] = MappingProxyType({})


class Explainer:
    """Serves one decision."""

    def __init__(
        self,
        closure: Closure,
        hidden: Set[str] = frozenset(),
        others_stating: Callable[[Triple], Iterable[str]] = lambda _: (),
    ) -> None:
        self._closure = closure
        self._others_stating = others_stating
        self._reason: Any = self._visible_reason if hidden else closure.relations.reason
        self._hidden = hidden
        self.hides = self._withholds = bool(hidden)
        self.facts: dict[Triple, str] = {}
        """The facts from memories in the proofs written so far, masked or not, with their memory ids."""
        self.absences: list[Triple] = []
        """What those proofs count on being absent."""
        self.quoted_memories: list[str] = []
        """The memories whose names or values may show outside a proof."""

    def totals(self, body: Body, match: Binding) -> Mapping[Triple, Derivation]:
        """The results of an ask's aggregates, as facts that can be proved although the closure does not hold them."""
        return itemised_in(self._closure.matcher, body, match) if body.calls else _NO_TOTALS

    def support(self, facts: Iterable[Triple], totals: Mapping[Triple, Reason] = _NO_TOTALS) -> dict[Triple, Reason]:
        """The facts and all that they rest on, each after its premises."""
        found: dict[Triple, Reason] = {}
        reason_of: Any = (lambda fact: totals.get(fact) or self._reason(fact)) if totals else self._reason
        path: list[tuple[Any, Any, Iterator[Triple]]] = [(None, None, iter(facts))]
        while path:
            for fact in path[-1][2]:
                if fact not in found:
                    reason = reason_of(fact)
                    if type(reason) is not Given:
                        if type(reason[-1]) is Tally:
                            reason = itemised(self._closure.matcher, reason[0].aggregate, fact)
                        path.append((fact, reason, iter(premises(reason))))
                        break
                    found[fact] = reason
            else:
                fact, reason, _ = path.pop()
                if path:
                    found[fact] = reason
        self._closure.meter.spend(_STEPS_PER_FACT * len(found))
        return found

    def preserve(self, facts: Iterable[Triple]) -> None:
        """Keeps the present proofs of these facts, whatever is withdrawn later."""
        kept, current = self.support(facts), self._reason
        self._reason = lambda fact: kept.get(fact) or current(fact)

    def leaves(self, facts: Iterable[Triple]) -> dict[Triple, Given]:
        return {fact: reason for fact, reason in self.support(facts).items() if isinstance(reason, Given)}

    def note_quoted(self, facts: Iterable[Triple]) -> None:
        self.quoted_memories += [given.memory_id for given in self.leaves(facts).values() if given.memory_id]

    @contextmanager
    def withholding_nothing(self) -> Iterator[None]:
        """Within it no fact counts as secret, so a verdict is as at full clearance. Proofs stay masked."""
        self._withholds = False
        try:
            yield
        finally:
            self._withholds = self.hides

    def is_secret(self, fact: Triple) -> bool:
        """Whether an answer must leave the fact out."""
        return self._withholds and (self._tells_hidden(fact) or self.has_secret_value(fact))

    def has_secret_value(self, fact: Triple) -> bool:
        """Whether its value comes from an aggregate that would tell a hidden one. The rest of it may be shown."""
        return self.hides and bool(self._closure.program.groupings) and self._hidden_totals.held_by(fact)

    def withholds(self, body: Body, match: Binding) -> bool:
        """Whether an answer must leave the match out. A sum over one secret would tell it, so aggregates count."""
        facts = [ground(atom, match) for atom in body.atoms]
        if self._withholds and body.calls:
            facts += (fact for derivation in self.totals(body, match).values() for fact in premises(derivation))
        return any(map(self.is_secret, facts))

    def is_hidden(self, given: Given) -> bool:
        return given.memory_id in self._hidden

    @cached_property
    def _hidden_totals(self) -> HiddenTotals:
        return HiddenTotals(self._closure.matcher, lambda fact: self._reason(fact), self._tells_hidden)

    def _tells_hidden(self, fact: Triple) -> bool:
        """Whether showing the fact would show a hidden memory's triple, perhaps in other words."""
        sources, seen, secret = [fact], {fact}, False
        while sources and not secret:
            reason = self._reason(sources.pop())
            if isinstance(reason, Given):
                secret = reason.memory_id in self._hidden
            else:
                sources += [premise for premise in told_by(reason) if premise not in seen]
                seen.update(told_by(reason))
        self._closure.meter.spend(len(seen))
        return secret

    def prove(self, proof: Any, facts: Sequence[Triple], totals: Mapping[Triple, Reason] = _NO_TOTALS) -> Set[Triple]:
        """Appends to `proof`, a repeated field of ProofStep. Returns the facts whose values it does not show."""
        support = self.support(facts, totals)
        masks = masks_in(support, facts, self._hidden) if self.hides else {}
        veiled = set(masks)
        positions: dict[Triple, int] = {}
        add = proof.add
        for fact, reason in support.items():
            if masks and fact in masks:
                self._note(fact, reason)
                if masks[fact]:
                    proof.append(_MASKED)
            elif isinstance(reason, Given):
                step = add()
                step.fact, step.origin = statement(fact), reason.origin
                if reason.memory_id:
                    step.memory_id = self.facts[fact] = reason.memory_id
            else:
                rule, used = reason[0], [*map(positions.__getitem__, premises(reason))]
                masked = not veiled.isdisjoint(premises(reason)) if veiled else False
                if len(reason) > len(used) + 1:
                    self._note(fact, reason)
                    for condition in conditions(reason, masked=masked):
                        used.append(len(proof))
                        proof.append(condition)
                step = add()
                if rule.aggregate:
                    step.fact, step.origin = equation(rule.aggregate, fact, masked=masked), ORIGIN_BUILTIN
                    used = list(dict.fromkeys(used))
                    veiled.update([fact] * masked)
                else:
                    step.fact, step.origin, step.rule = statement(fact), ORIGIN_RULE, rule.name
                    if masked and self.has_secret_value(fact):
                        step.fact = statement((*fact[:2], _UNTOLD))
                        veiled.add(fact)
                step.premises.extend(used)
            positions[fact] = len(proof) - 1
        return veiled

    def prove_match(self, proof: Any, body: Body, match: Binding) -> None:
        """Beside a secret, built-ins and `not` keep their variables."""
        facts, totals = [ground(atom, match) for atom in body.atoms], self.totals(body, match)
        if totals:
            facts += totals
        veiled = self.prove(proof, facts, totals)
        shown = match if not veiled or veiled.isdisjoint(facts) else {}
        for call in body.calls:
            if not isinstance(call.builtin, Aggregate):
                proof.append(computed(call.grounded(shown)))
        for atom in body.absent:
            self.absences.append(ground(atom, match))
            proof.append(absent(ground(atom, shown)))

    def note_matches(self, body: Body, matches: Sequence[Binding]) -> None:
        """Notes all that their proofs would, but visits what they share only once."""
        aggregates = [call for call in body.calls if isinstance(call.builtin, Aggregate)]
        by_totals = {tuple(call.grounded(match) for call in aggregates): match for match in matches}
        totals = {fact: how for match in by_totals.values() for fact, how in self.totals(body, match).items()}
        facts = [ground(atom, match) for match in matches for atom in body.atoms]
        for fact, reason in self.support([*facts, *totals], totals).items():
            self._note(fact, reason)
        self.absences += (ground(atom, match) for match in matches for atom in body.absent)

    def prove_failure(self, proof: Any, call: Call, match: Binding) -> None:
        proof.add(fact=f"not {call.grounded(match)}".removeprefix("not not "), origin=ORIGIN_BUILTIN)

    def prove_by_definition(self, proof: Any, fact: Triple) -> None:
        proof.add(fact=statement(fact), rule=f"the meaning of {fact[0]}", origin=ORIGIN_RULE)

    def describe_clash(self, clash: Triple) -> str:
        return f"{self.describe_given([clash])} cannot hold under `{clash[1][0].name}`"

    def describe_given(self, facts: Sequence[Triple], totals: Mapping[Triple, Reason] = _NO_TOTALS) -> str:
        """Lists the first of the stated facts that these rest on, for a message."""
        support = self.support(facts, totals)
        masks = masks_in(support, facts, self._hidden)
        shown = [
            statement(fact) + (f" (memory {by.memory_id})" if by.memory_id else "")
            for fact, by in support.items()
            if isinstance(by, Given) and fact not in masks
        ] + [HIDDEN] * bool(masks)
        more = [f"{len(shown) - _FACTS_IN_A_MESSAGE} more"] if len(shown) > _FACTS_IN_A_MESSAGE else []
        *others, last = shown[:_FACTS_IN_A_MESSAGE] + more or ["the axiom"]
        return f"{', '.join(others)} and {last}" if others else last

    def _visible_reason(self, fact: Triple) -> Reason | None:
        """A fact that a visible memory also states is no secret."""
        reason = self._closure.relations.reason(fact)
        if isinstance(reason, Given) and reason.memory_id in self._hidden:
            visible = (other for other in self._others_stating(fact) if other not in self._hidden)
            return reason._replace(memory_id=next(visible, reason.memory_id))
        return reason

    def _note(self, fact: Triple, reason: Reason) -> None:
        if not isinstance(reason, Given):
            self.absences += absences(reason)
        elif reason.memory_id:
            self.facts[fact] = reason.memory_id
