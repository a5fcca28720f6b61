"""Which conclusions would give a hidden fact away."""

from collections.abc import Callable, Iterable, Sequence, Set

from veche_ontology.engine.matching import Matcher
from veche_ontology.language.rules import Derivation, Given, Reason, Rule, Triple, premises, variables
from veche_ontology.language.tally import Tally
from veche_ontology.proofs.itemising import itemised


def masks_in(support: dict[Triple, Reason], goals: Iterable[Triple], hidden: Set[str]) -> dict[Triple, bool]:
    """The facts not to show: True for a secret, and False for what only led to one, and so would hint at it."""
    secrets: set[Triple] = set()
    for fact, reason in support.items():
        if reason.memory_id in hidden if isinstance(reason, Given) else secrets & {*told_by(reason)}:
            secrets.add(fact)
    needed = set(goals)
    for fact, reason in reversed(support.items()):
        if fact in needed and fact not in secrets and not isinstance(reason, Given):
            needed.update(premises(reason))
    return {fact: fact in needed for fact in support if fact in secrets or fact not in needed}


def told_by(derivation: Derivation) -> Sequence[Triple]:
    """The premises that the conclusion would give away."""
    rule = derivation[0]
    return premises(derivation) if rule.links else derivation[1:2] if rule.restates else ()


class HiddenTotals:
    """The results of aggregates from which a reader could work out one hidden value. Serves one decision."""

    def __init__(
        self, matcher: Matcher, reason: Callable[[Triple], Reason], is_hidden: Callable[[Triple], bool]
    ) -> None:
        self._matcher = matcher
        self._reason = reason
        self._is_hidden = is_hidden
        self._judged: dict[tuple[Triple, Tally], bool] = {}

    def held_by(self, fact: Triple) -> bool:
        """Whether the fact's value is such a result, or is copied or worked out from one."""
        sources, seen = [fact], {fact}
        for source in sources:
            reason = self._reason(source)
            if isinstance(reason, Given):
                continue
            if type(tally := reason[-1]) is not Tally:
                new = _giving_the_value(reason) - seen
                sources += new
                seen |= new
                continue
            if (source, tally) not in self._judged:
                self._judged[source, tally] = self._tells_a_member(source, reason[0])
            if self._judged[source, tally]:
                return True
        return False

    def _tells_a_member(self, result: Triple, rule: Rule) -> bool:
        """The visible members can be taken away from a sum or an average. A least or greatest value is a member's."""
        aggregate = rule.aggregate
        assert aggregate
        if aggregate.name == "count" or not aggregate.body.atoms:
            return False
        facts, size = premises(itemised(self._matcher, aggregate, result)), len(aggregate.body.atoms)
        members = (facts[at : at + size] for at in range(0, len(facts), size))
        hidden = sum(any(self._is_hidden(fact) or self.held_by(fact) for fact in member) for member in members)
        return hidden == 1 or (hidden > 1 and aggregate.name in ("min", "max"))


def _giving_the_value(derivation: Derivation) -> set[Triple]:
    """The premises whose values the rule copies into its conclusion, or calculates it from."""
    rule: Rule = derivation[0]
    needed = set(variables([rule.head[2:]] if rule.head else ()))
    given = set(variables(rule.body.atoms))
    for _ in rule.body.calls:
        for call in rule.body.calls:
            if not (needed - given).isdisjoint(call.arguments):
                needed.update(variables([call.arguments]))
    pairs = zip(rule.body.atoms, premises(derivation), strict=True)
    return {premise for atom, premise in pairs if atom[2] in needed}
