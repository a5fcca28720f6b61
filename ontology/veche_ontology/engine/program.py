"""A fixed set of rules, indexed for the engine. Every tenant of a team version shares one."""

from collections import defaultdict
from collections.abc import Sequence

from veche_ontology.engine.groupings import Grouping, lowered
from veche_ontology.engine.joins import CompiledTrigger
from veche_ontology.engine.strata import stratify
from veche_ontology.language.rules import Rule, Triple


class Program:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules
        self.concluding: defaultdict[str, list[tuple[Rule, Triple]]] = defaultdict(list)
        """By predicate, the rules as written that conclude it."""
        self.runnable: list[Rule] = []
        """The rules, with each aggregate turned into plain ones. The indexes below are of these."""
        self.levels: dict[Rule, int] = {}
        self.groupings: dict[str, Grouping] = {}
        """By each of its three predicates."""
        self.readers: defaultdict[str, list[tuple[Rule, int]]] = defaultdict(list)
        self.negators: defaultdict[str, list[tuple[Rule, Triple]]] = defaultdict(list)
        self.writers: defaultdict[str, list[tuple[Rule, Triple]]] = defaultdict(list)
        self._written: dict[Rule, Rule] = {}
        self._sources: dict[str, CompiledTrigger] = {}
        self._downstream: dict[str, set[str]] = {}
        strata = stratify(rules)
        for n, rule in enumerate(rules):
            if rule.head:
                self.concluding[rule.head[0]].append((rule, rule.head))
            # Within a stratum, members are found first, then tallied, and then the rule itself runs.
            level = 3 * strata.get(rule, 0)
            main, groupings = lowered(rule, n, level + 1)
            self._add(main, rule, level + 2)
            for grouping in groupings:
                self.groupings |= dict.fromkeys((grouping.group, grouping.member, grouping.result), grouping)
                for feeder in grouping.feeders:
                    self._add(feeder, rule, level)

    def as_written(self, rule: Rule) -> Rule:
        return self._written.get(rule, rule)

    def downstream(self, predicate: str) -> set[str]:
        """The predicate, and those whose facts can depend on its facts."""
        if predicate not in self._downstream:
            reached = [predicate]
            found = self._downstream[predicate] = {predicate}
            for each in reached:
                for reader, _ in (*self.readers[each], *self.negators[each]):
                    if (head := self.as_written(reader).head) and head[0] not in found:
                        found.add(head[0])
                        reached.append(head[0])
        return self._downstream[predicate]

    def source(self, predicate: str) -> CompiledTrigger:
        """Compiled when a fact first needs it, so a large ontology loads quickly."""
        if predicate not in self._sources:
            negated = bool(self.negators[predicate])
            self._sources[predicate] = CompiledTrigger(predicate, self.readers[predicate], negated=negated)
        return self._sources[predicate]

    def _add(self, rule: Rule, written: Rule, level: int) -> None:
        self.runnable.append(rule)
        if rule is not written:
            self._written[rule] = written
        for n, atom in enumerate(rule.body.atoms):
            self.readers[atom[0]].append((rule, n))
        for atom in rule.body.absent:
            self.negators[atom[0]].append((rule, atom))
            self.levels[rule] = level
        if rule.head:
            self.writers[rule.head[0]].append((rule, rule.head))
