"""For an unknown ask, works backwards through the rules to the facts that are missing."""

import itertools
import re
from collections.abc import Iterator
from contextlib import suppress

from veche_ontology.engine.closure import Closure
from veche_ontology.engine.matching import Uncomputable
from veche_ontology.language.rules import Aggregate, Binding, Body, Call, Rule, Triple, statement, unify
from veche_ontology.language.tally import NEED_A_MEMBER
from veche_ontology.language.values import Variable
from veche_ontology.proofs.explanation import Explainer

_WAYS = 3
_DEPTH = 3
_MATCHES_PER_ATOM = 2
_MEMBERS = 200
_EFFORT = 60
"""Atoms looked at for one ask. Gaps are advice, so the search ends early rather than fail or delay a task."""


class Gaps:
    def __init__(self, closure: Closure, explainer: Explainer) -> None:
        self._closure = closure
        self._explainer = explainer
        self._effort = _EFFORT
        self._matched: list[Triple] = []
        self.looked_for: list[Triple] = []
        self.has_computed = False

    def of(self, ask: Body) -> list[list[str]]:
        ways = {tuple(_written(way, ask)): None for way in self._ways(ask, ())}
        self._explainer.note_quoted(self._matched)
        return [list(way) for way in sorted(filter(None, ways), key=len)[:_WAYS]]

    def _ways(self, body: Body, path: tuple[Rule, ...]) -> Iterator[Body]:
        """Each missing fact is replaced by what a rule lacks to derive it, where some rule could."""
        for missing in self._missing(body, Body()):
            options = [self._derivations(atom, missing, path) or [Body((atom,))] for atom in missing.atoms]
            for choice in itertools.islice(itertools.product(*options), _WAYS):
                way = Body(calls=missing.calls)
                for part in reversed(choice):
                    way = part.joined(way)
                yield way

    def _derivations(self, atom: Triple, beside: Body, path: tuple[Rule, ...]) -> list[Body]:
        others = [*(other for other in beside.atoms if other != atom), *(call.arguments for call in beside.calls)]
        shared = {term for terms in others for term in terms if type(term) is Variable}
        ways: list[Body] = []
        for rule, head in self._closure.program.concluding[atom[0]] if len(path) < _DEPTH else ():
            # A hierarchy or a domain would only offer a longer way to state the fact itself.
            if rule in path or not (rule.place or (len(rule.body.atoms) > 1 and not rule.restates and not path)):
                continue
            pairs = list(zip(head[1:], atom[1:], strict=True))
            # A constant or an aggregate's result cannot be chosen to suit the atoms beside this one.
            totals = [call.arguments[0] for call in rule.body.calls if isinstance(call.builtin, Aggregate)]
            if any(wanted in shared and (type(given) is not Variable or given in totals) for given, wanted in pairs):
                continue
            kept = [
                (given, wanted) for given, wanted in pairs if type(given) is Variable or type(wanted) is not Variable
            ]
            binding = unify([given for given, _ in kept], [wanted for _, wanted in kept], {})
            if binding is not None and self._effort > 0:
                body = rule.body.grounded(self._apart(rule) | binding)
                if not rule.place and any(other[0] == atom[0] for other in body.atoms):
                    continue
                ways += self._ways(body, (*path, rule))
        # Further down, a long list helps less than the one fact that it would derive.
        return sorted((way for way in ways if not path or len(way.atoms) <= 2), key=lambda way: len(way.atoms))

    def _apart(self, rule: Rule) -> Binding:
        """Renames a rule's variables, with a suffix that `_written` takes off again."""
        return {name: Variable(f"{name} {self._effort}") for name in rule.body.variables()}

    def _missing(self, body: Body, missing: Body) -> Iterator[Body]:
        """Matches as much of the body as the facts allow. A failed built-in or `not` is a dead end."""
        self._effort -= 1
        relations = self._closure.relations
        for call in body.calls:
            if Variable not in map(type, call.inputs):
                rest = body._replace(calls=tuple(other for other in body.calls if other is not call))
                self.has_computed = True
                with suppress(Uncomputable):  # It is reported where it bears on the verdict itself.
                    yield from self._after(call, rest, missing)
                return
        anchored = [atom for atom in body.atoms if any(t is not None and type(t) is not Variable for t in atom[1:])]
        if not anchored or self._effort <= 0:
            whole = missing.joined(body)
            bound = whole.variables()
            absent = [atom for atom in body.absent if not any(term in bound for term in atom[1:])]
            self.looked_for += absent
            if not any(map(relations.any_match, absent)):
                yield whole._replace(absent=())
            return
        atom = min(anchored, key=lambda atom: (type(atom[1]) is Variable, type(atom[2]) is Variable))
        rest = body._replace(atoms=tuple(other for other in body.atoms if other != atom))
        wanted = missing.variables()
        is_open = any(term in wanted for term in atom[1:])
        self.looked_for += [] if is_open else [atom]
        facts = [] if is_open else relations[atom[0]].matching(atom)
        visible = [fact for fact in itertools.islice(facts, _MATCHES_PER_ATOM) if not self._explainer.is_secret(fact)]
        for fact in visible:
            if binding := unify(atom[1:], fact[1:], {}):
                self._matched.append(fact)
            yield from self._missing(rest.grounded(binding or {}), missing)
        if not visible:
            yield from self._missing(rest, missing.joined(Body((atom,))))

    def _after(self, call: Call, rest: Body, missing: Body) -> Iterator[Body]:
        """An aggregate without a result lacks a member. One that is large, or reads a secret, is a dead end."""
        matcher = self._closure.matcher
        if isinstance(aggregate := call.builtin, Aggregate):
            members = list(itertools.islice(matcher.members(aggregate, call.inputs), _MEMBERS + 1))
            facts = [fact for member in members for fact in aggregate.body.grounded(member).atoms]
            if len(members) > _MEMBERS or any(map(self._explainer.is_secret, facts)):
                return
            self._matched += facts
            if not members and aggregate.name in NEED_A_MEMBER:
                own: Binding = {name: Variable(f"{name} {self._effort}") for name in aggregate.own}
                yield from self._missing(
                    rest.joined(aggregate.body.grounded(own | aggregate.group(call.inputs))), missing
                )
        for match in (matcher.results(call, {}) or [])[:1]:
            yield from self._missing(rest.grounded(match), missing.grounded(match))


def _written(way: Body, ask: Body) -> list[str]:
    names: Binding = {variable: variable for variable in ask.variables()}
    for variable in way.variables():
        name = re.sub(r"^\?_+\d+", "?x", str(variable).split(" ")[0])
        names.setdefault(variable, Variable(f"{name}{len(names)}" if name in names.values() else name))
    plain = way.grounded(names)
    return list(dict.fromkeys([*map(statement, plain.atoms), *map(Call.__str__, plain.calls)]))
