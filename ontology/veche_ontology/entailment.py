"""Whether each statement of a goal follows from an ontology.

The goal compiles to rules and facts like any ontology, and each of those is then a general claim to establish.
What cannot be established is reported as unproven, so "entailed" is never said wrongly.
"""

from collections.abc import Iterator, Mapping

from veche_ontology.language.datatypes import Datatype, standard_datatype
from veche_ontology.language.limits import FILE_LIMITS, MAX_ATOMS
from veche_ontology.language.names import Names
from veche_ontology.language.rules import THING, Binding, Body, Rule, Triple, ground, statement
from veche_ontology.language.values import Variable
from veche_ontology.ontology import Ontology
from veche_ontology.owl.documents import Node, is_blank, read_documents
from veche_ontology.owl.expressions import Unreadable
from veche_ontology.owl.graph import EntityKind, Graph
from veche_ontology.owl.loading import LoadedOwl, translate
from veche_ontology.owl.translation import Translation, UntranslatedPart
from veche_ontology.proofs.explanation import Explainer
from veche_ontology.proofs.hypotheses import Hypotheses
from veche_schemas.v1.rules_pb2 import Answer


class Entailment:
    def __init__(self, ontology: Ontology, premise: LoadedOwl, goal_files: Mapping[str, bytes]) -> None:
        self._ontology = ontology
        self._premise = premise.graph
        named = {node: kind for node, kind in premise.graph.kinds.items() if not is_blank(node)}
        self._goal = Graph(read_documents(goal_files), named)
        closure = ontology.closure
        self._hypotheses = Hypotheses(closure, Explainer(closure), ontology.witnesses, names_differ=False)

    def unproven(self) -> list[str]:
        """For a consistent ontology. Raises Failure at a limit."""
        vocabulary = self._ontology.vocabulary
        self._goal.schema = [triple for triple in self._goal.schema if not self._is_wider_range(*triple)]
        goal = translate(self._goal, vocabulary.names, vocabulary.individuals)
        self._ontology.closure.meter.start(FILE_LIMITS, len(goal.facts) + len(goal.rules))
        failed = [
            *goal.unused,
            *(why for _, why in goal.irregular),
            *self._unproven_facts(goal.facts),
            *(rule.name for rule in goal.rules if not self._rule_follows(rule)),
            *(part.axiom for part in goal.untranslated if not self._untranslated_follows(part, goal)),
            *self._missing_annotations(vocabulary.names),
        ]
        return list(dict.fromkeys(failed))

    def _unproven_facts(self, facts: list[Triple]) -> Iterator[str]:
        """The goal's anonymous individuals are variables, so the facts about them are one query."""
        blanks: Binding = {term: Variable(f"?{term}") for fact in facts for term in fact[1:] if is_blank(term)}
        linked = [
            ground(fact, blanks) for fact in facts if fact[0] != THING and (fact[1] in blanks or fact[2] in blanks)
        ]
        if len(linked) > MAX_ATOMS or (linked and not self._follows(Body(), Body(tuple(linked)))):
            yield str(Body(tuple(linked)))
        for fact in facts:
            if fact[1] not in blanks and fact[2] not in blanks and not self._follows(Body(), Body((fact,))):
                yield statement(fact)

    def _rule_follows(self, rule: Rule) -> bool:
        if any(is_blank(term) for atom in (*rule.body.atoms, rule.head or ()) for term in atom):
            return False
        if rule.merges:
            return self._follows(rule.body._replace(absent=()), Body(rule.body.absent))
        return self._follows(rule.body, Body((rule.head,)) if rule.head else None)

    def _untranslated_follows(self, part: UntranslatedPart, goal: Translation) -> bool:
        try:
            ways = goal.conditions(part.expression, part.term)
        except Unreadable:
            return False
        return not is_blank(part.term) and any(self._follows(part.body, way) for way in ways)

    def _follows(self, body: Body, head: Body | None) -> bool:
        with self._hypotheses.suppose(body, {}) as supposed:
            if supposed.clash or head is None:
                return supposed.clash is not None
            return self._hypotheses.confirm(head, supposed, Answer().proof)

    def _is_wider_range(self, subject: Node, predicate: Node, value: Node) -> bool:
        """A range that holds all that the property's declared datatypes have in common."""
        wanted = standard_datatype(value) if predicate == "rdfs:range" and isinstance(value, str) else None
        declared = wanted and self._ontology.vocabulary.properties.get(self._ontology.vocabulary.names.of(subject))
        return bool(wanted and declared and _covers(wanted, declared.datatypes))

    def _missing_annotations(self, names: Names) -> Iterator[str]:
        """An annotation follows only from the same annotation on the same thing."""
        stated = set(self._premise.annotations)
        aliases = [
            (a, b) for x, predicate, y in self._premise.schema if predicate == "owl:sameAs" for a, b in ((x, y), (y, x))
        ]
        for subject, predicate, value in self._goal.annotations:
            if not is_blank(subject) and self._goal.kinds.get(subject) is not EntityKind.ONTOLOGY:
                subjects = [subject, *(b for a, b in aliases if a == subject)]
                if not any((each, predicate, value) in stated for each in subjects):
                    yield f"the annotation {names.of(predicate)} on {names.of(subject)}"


def _covers(wanted: Datatype, declared: tuple[Datatype, ...]) -> bool:
    whole = [datatype for datatype in declared if datatype.kind == "whole number"]
    if wanted.kind != "whole number" or not whole:
        return wanted in declared or (bool(whole) and wanted.name == "decimal")
    return wanted.low <= max(each.low for each in whole) and min(each.high for each in whole) <= wanted.high
