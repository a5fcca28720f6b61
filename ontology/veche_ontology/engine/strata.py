"""Orders the rules with `not` or an aggregate, so that each runs only when what it denies or adds up is settled.

Rules are compared atom by atom rather than by predicate. That admits two things that teams write all the time:
a default value (`not priority(?t, "high") -> priority(?t, "low")`), and a head whose domain or superclass only
repeats what the rule's body already said.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

from veche_ontology.language.rules import SAME_AS, Rule, Triple, ground, statement, unify, variables
from veche_ontology.language.values import Variable
from veche_schemas.errors import CannotStart


def stratify(rules: Sequence[Rule]) -> dict[Rule, int]:
    """A level for each rule with `not` or an aggregate. Raises CannotStart when a rule could defeat itself."""
    defeasible = [rule for rule in rules if rule.body.absent or rule.body.aggregates()]
    defaults = [rule for rule in defeasible if rule.head]
    levels = {rule: len(defaults) for rule in defeasible if not rule.head}
    if not defaults:
        return levels
    graph = _Dependencies(rules)
    # "Can defeat" is transitive and has no cycle, so the number of a rule's predecessors orders it.
    levels.update(dict.fromkeys(defaults, 0))
    for rule in defaults:
        for successor in graph.downstream_defaults(rule):
            levels[successor] += 1
    return levels


class _Dependencies:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._implications: defaultdict[str, list[Rule]] = defaultdict(list)
        self._readers: defaultdict[str, list[tuple[Rule, Triple, bool]]] = defaultdict(list)
        self._edges: dict[Rule, list[tuple[Rule, Triple, bool]]] = {}
        for rule in rules:
            body = rule.body
            if not rule.head:
                continue
            if not rule.place and len(body.atoms) == 1 and not body.calls:
                self._implications[body.atoms[0][0]].append(rule)
            elif not rule.restates:
                for n, atom in enumerate(body.patterns()):
                    self._readers[atom[0]].append((rule, atom, n >= len(body.atoms)))

    def downstream_defaults(self, start: Rule) -> list[Rule]:
        """The rules that must wait for this one, because its consequences can reach their `not` or aggregate."""
        paths, waiting = {start: [start]}, deque([start])
        defeasible: dict[Rule, None] = {}
        while waiting:
            rule = waiting.popleft()
            for reader, atom, negated in self._readers_of(rule):
                if negated and reader is start:
                    raise CannotStart(_circular(paths[rule], atom))
                if negated:
                    defeasible[reader] = None
                if reader not in paths:
                    paths[reader] = [*paths[rule], reader]
                    waiting.append(reader)
        return list(defeasible)

    def _readers_of(self, rule: Rule) -> list[tuple[Rule, Triple, bool]]:
        if rule not in self._edges:
            assert rule.head
            known = self._implied(rule.body.atoms, possibly=False)
            news = [atom for atom in self._implied([rule.head], possibly=True) if atom not in known]
            if any(atom[0] == SAME_AS for atom in news):
                self._edges[rule] = [use for uses in self._readers.values() for use in uses]
            else:
                self._edges[rule] = [use for new in news for use in self._readers[new[0]] if _overlap(new, use[1])]
        return self._edges[rule]

    def _implied(self, atoms: Iterable[Triple], *, possibly: bool) -> list[Triple]:
        """The atoms, with what hierarchies, domains and ranges certainly, or possibly, make of each alone."""
        implied = list(atoms)
        for atom in implied:
            for axiom in self._implications[atom[0]]:
                premise = axiom.body.atoms[0]
                binding = unify(premise[1:], atom[1:], {})
                if binding is None and possibly and _overlap(premise, atom):
                    binding = dict.fromkeys(variables([premise]), Variable("? any"))
                if binding is not None and axiom.head and (new := ground(axiom.head, binding)) not in implied:
                    implied.append(new)
        return implied


def _overlap(left: Triple, right: Triple) -> bool:
    return all(a == b or Variable in (type(a), type(b)) for a, b in zip(left, right, strict=True))


def _circular(path: list[Rule], atom: Triple) -> str:
    through = "".join(f", through `{rule.name}`" for rule in path[1:])
    for aggregate in path[0].body.aggregates():
        if atom in aggregate.body.patterns():
            return (
                f"{path[0].place}: the rule `{path[0].name}` is recursive through an aggregate: its {aggregate.name} "
                f"reads {statement(atom)}, which its own conclusion can change{through}. "
                f"Conclude a class or property that the {aggregate.name} does not depend on."
            )
    return (
        f"{path[0].place}: the rule `{path[0].name}` is not stratified: it needs `not {statement(atom)}`, "
        f"which its own conclusion can change{through}. Conclude a class or property that the `not` does not depend on."
    )
