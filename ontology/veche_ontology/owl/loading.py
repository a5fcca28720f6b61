"""From ontology files to a vocabulary, rules and facts. Only this package imports rdflib and owlready2."""

import contextlib
from collections.abc import Mapping

from veche_ontology.language.names import Names
from veche_ontology.language.rules import Body, Triple
from veche_ontology.language.vocabulary import Vocabulary
from veche_ontology.owl.axioms import Axioms
from veche_ontology.owl.documents import Malformed, Node, is_blank, read_documents
from veche_ontology.owl.expressions import ExpressionReader, Unreadable
from veche_ontology.owl.graph import STANDARD_ANNOTATIONS, EntityKind, Graph
from veche_ontology.owl.model import model
from veche_ontology.owl.swrl import SavedRules
from veche_ontology.owl.translation import Translation
from veche_ontology.proofs.hypotheses import Witnesses
from veche_schemas.errors import CannotStart


class LoadedOwl:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        """Raises CannotStart."""
        self.graph = Graph(read_documents(files))
        self.missing_imports = list(self.graph.missing_imports())
        names, individuals = self.graph.names()
        reader = ExpressionReader(self.graph, names, individuals)
        annotating = _annotation_properties(self.graph, names)
        self.vocabulary = Vocabulary(model(self.graph, reader, names), names, individuals, annotating.values())
        self.translation = translate(self.graph, names, individuals)
        self.annotations: list[Triple] = [
            (annotating[predicate], reader.term(subject), reader.term(value))
            for subject, predicate, value in self.graph.annotations
            if predicate in annotating and not is_blank(subject) and type(value) is not Malformed
        ]
        self.undeclared = [names.of(iri) for iri in self.graph.undeclared]

    def outside_profile(self) -> list[str]:
        translation, name = self.translation, self.vocabulary.names.of
        listed = [
            *self.graph.documents.remarks,
            *(
                f"{each.file}: the import of <{each.iri}>, which is not among the files"
                for each in self.missing_imports
            ),
            *(f"{name(iri)} is both an object and a data property, so it takes either" for iri in self.graph.two_sided),
            *(f"{why}, so it is left out" for _, why in translation.irregular),
            *(part.axiom for part in translation.untranslated),
            *translation.unused,
        ]
        return list(dict.fromkeys(listed))

    def check_imports(self) -> None:
        """Raises CannotStart for an import that may hold facts or axioms which the team's decisions need."""
        for file, iri, published in self.missing_imports:
            if not published:
                raise CannotStart(
                    f"{file}: it imports <{iri}>, which is not among the files. Imports are never fetched: add that "
                    f"ontology's file, or to go without it, write `<{iri}> a owl:Ontology .` in a file of your own."
                )

    def witnesses(self) -> Witnesses:
        """The `some` restrictions on named classes."""
        found: dict[str, list[tuple[str, Body]]] = {}
        for axiom, body, term, expression in self.translation.untranslated:
            with contextlib.suppress(Unreadable):
                match body, self.translation.conditions(expression, term):
                    case Body(((name, "?x", None),), (), ()), [promised]:
                        found.setdefault(name, []).append((axiom, promised))
        return found


def _annotation_properties(graph: Graph, names: Names) -> dict[Node, str]:
    declared = (node for node, kind in graph.kinds.items() if kind is EntityKind.ANNOTATION)
    used = {predicate: None for _, predicate, _ in graph.annotations if predicate != "rdf:type"}
    nodes = (*sorted(STANDARD_ANNOTATIONS), *declared, *used)
    return {node: str(node) if node in STANDARD_ANNOTATIONS else names.of(node) for node in nodes}


def translate(graph: Graph, names: Names, individuals: Names) -> Translation:
    translation = Axioms(graph, names, individuals).compile()
    SavedRules(graph, ExpressionReader(graph, names, individuals), translation).compile()
    return translation
