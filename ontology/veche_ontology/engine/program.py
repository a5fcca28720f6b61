"""A fixed set of rules, indexed for the engine. Every tenant of a team version shares one."""

from collections import defaultdict
from collections.abc import Sequence

from veche_ontology.engine.joins import CompiledTrigger
from veche_ontology.engine.strata import stratify
from veche_ontology.language.rules import Rule, Triple


class Program:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules
        self.levels = stratify(rules)
        self.readers: defaultdict[str, list[tuple[Rule, int]]] = defaultdict(list)
        self.deniers: defaultdict[str, list[tuple[Rule, Triple]]] = defaultdict(list)
        self.writers: defaultdict[str, list[tuple[Rule, Triple]]] = defaultdict(list)
        self._sources: dict[str, CompiledTrigger] = {}
        for rule in rules:
            for n, atom in enumerate(rule.body.atoms):
                self.readers[atom[0]].append((rule, n))
            for atom in rule.body.absent:
                self.deniers[atom[0]].append((rule, atom))
            if rule.head:
                self.writers[rule.head[0]].append((rule, rule.head))

    def source(self, predicate: str) -> CompiledTrigger:
        """Compiled when a fact first needs it, so a large ontology loads quickly."""
        if predicate not in self._sources:
            negated = bool(self.deniers[predicate])
            self._sources[predicate] = CompiledTrigger(predicate, self.readers[predicate], negated=negated)
        return self._sources[predicate]
