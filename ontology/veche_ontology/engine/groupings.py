"""Turns a rule's aggregates into plain rules, so that the engine keeps their members up to date like any facts.

`Claim(?c) ^ ?t = sum(?a : line(?c, ?l) ^ amount(?l, ?a)) -> total(?c, ?t)` becomes

    Claim(?c) -> group(?c)
    group(?c) ^ line(?c, ?l) ^ amount(?l, ?a) -> member(?c, (?l, ?a))
    Claim(?c) ^ result(?c, ?t) -> total(?c, ?t)

and `tallies` keeps one `result` for each group. Where a place must hold several terms, it holds a tuple of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from veche_ontology.language.builtin.definition import FIRST, MANY, REST, Builtin
from veche_ontology.language.limits import Meter
from veche_ontology.language.rules import Aggregate, Binding, Body, Call, Rule, variables
from veche_ontology.language.values import Term, Variable


class Packing(Builtin):
    """Makes or opens a tuple. It cannot fail, costs next to nothing, and has no place in a proof."""

    def rows(self, meter: Meter, *inputs: Term) -> Any:
        return self.solve(*inputs)


_PACK = Packing("pack", lambda *terms: [(terms,)], 1, MANY, REST, FIRST)
_UNPACK = Packing("unpack", lambda terms: [terms], 1, MANY, FIRST, REST)


@dataclass(frozen=True, eq=False)
class Grouping:
    """One aggregate of one rule."""

    aggregate: Aggregate
    written: Rule
    level: int
    group: str
    member: str
    result: str
    feeders: tuple[Rule, Rule]
    """The rules that conclude `group` and `member`."""
    tallying: Rule
    """What a `result` records as its reason."""

    def binding(self, key: Any) -> Binding:
        return self.aggregate.group(group_values(self.aggregate, key))


def group_key(values: Sequence[Term]) -> Any:
    return values[0] if len(values) == 1 else tuple(values)


def group_values(aggregate: Aggregate, key: Any) -> Sequence[Term]:
    return (key,) if len(aggregate.shared) == 1 else key


def lowered(rule: Rule, number: int, level: int) -> tuple[Rule, list[Grouping]]:
    """The rule without aggregates, and what feeds it. `number` keeps their predicates apart from other rules'."""
    if not rule.body.aggregates():
        return rule, []
    parts: dict[Call, Body] = {}
    groupings = []
    for n, call in enumerate(rule.body.calls):
        if not isinstance(aggregate := call.builtin, Aggregate):
            parts[call] = Body(calls=(call,))
            continue
        group, member, result = (f"{part} of aggregate {number}.{n}" for part in ("group", "member", "result"))
        key, keyed = _packed(f"?key {n}", aggregate.shared)
        # A new member finds its groups by the shared variables that its own atoms give, and never by a scan.
        named = [variable for variable in aggregate.shared if variable in variables(aggregate.body.atoms)]
        anchor, anchored = (key, Body()) if len(named) == len(aggregate.shared) else _packed(f"?anchor {n}", named)
        others = [variable for variable in aggregate.own if variable != aggregate.target]
        row, rowed = _tuple(f"?row {n}", [*others, aggregate.target])
        wanted = _giving(aggregate.shared, rule.body, parts).joined(keyed).joined(anchored)
        found = Body(((group, anchor, key),)).joined(aggregate.counted).joined(keyed).joined(anchored).joined(rowed)
        feeders = Rule(rule.name, wanted, (group, anchor, key)), Rule(rule.name, found, (member, key, row))
        tallying = Rule(rule.name, Body(), None, aggregate=aggregate)
        groupings.append(Grouping(aggregate, rule, level, group, member, result, feeders, tallying))
        parts[call] = Body(((result, key, call.arguments[0]),)).joined(keyed)
    body = rule.body._replace(calls=())
    for part in parts.values():
        body = body.joined(part)
    return replace(rule, body=body), groupings


def _packed(name: str, terms: Sequence[Term]) -> tuple[Any, Body]:
    """The term for the `group_key` of these terms, and the calls that it needs."""
    return _tuple(name, terms) if len(terms) > 1 else (group_key(terms), Body())


def _tuple(name: str, terms: Sequence[Term]) -> tuple[Term, Body]:
    """A variable for the tuple of these terms, and the calls that lead from either to the other."""
    arguments = (Variable(name), *terms)
    return arguments[0], Body(calls=(Call(_PACK, arguments), Call(_UNPACK, arguments)))


def _giving(shared: Sequence[Term], body: Body, earlier: dict[Call, Body]) -> Body:
    """The part of the body that gives these variables values: the calls that they need, and the linked atoms."""
    needed, from_atoms = set(shared), set(variables(body.atoms))
    part = Body()
    for call in reversed(earlier):
        if not (needed - from_atoms).isdisjoint(call.outputs):
            needed.update(variables([call.inputs]))
            part = earlier[call].joined(part)
    atoms = dict.fromkeys(body.atoms, False)
    while linked := [atom for atom, taken in atoms.items() if not taken and not needed.isdisjoint(atom[1:])]:
        atoms |= dict.fromkeys(linked, True)
        needed.update(variables(linked))
    return Body(tuple(atom for atom, taken in atoms.items() if taken)).joined(part)
