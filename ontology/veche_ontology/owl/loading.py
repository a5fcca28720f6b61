"""From ontology files to a vocabulary, rules and facts. Only this package imports rdflib and owlready2."""

import contextlib
from collections.abc import Mapping

from veche_ontology.language.names import Names
from veche_ontology.language.rules import Body
from veche_ontology.language.vocabulary import Vocabulary
from veche_ontology.owl.axioms import Axioms
from veche_ontology.owl.documents import read_documents
from veche_ontology.owl.expressions import ExpressionReader, Unreadable
from veche_ontology.owl.graph import Graph
from veche_ontology.owl.model import model
from veche_ontology.owl.swrl import SavedRules
from veche_ontology.owl.translation import Translation
from veche_ontology.proofs.hypotheses import Witnesses


class Loaded:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        """Raises CannotStart."""
        self.graph = Graph(read_documents(files))
        self.graph.check_imports()
        names, individuals = self.graph.names()
        terms = model(self.graph, ExpressionReader(self.graph, names, individuals), names)
        self.vocabulary = Vocabulary(terms, names, individuals)
        self.translation = translate(self.graph, names, individuals)
        self.undeclared = [names.of(iri) for iri in self.graph.undeclared]

    def outside_profile(self) -> list[str]:
        return list(dict.fromkeys([*(part.axiom for part in self.translation.leftovers), *self.translation.unused]))

    def witnesses(self) -> Witnesses:
        """The `some` restrictions on named classes."""
        found: dict[str, list[tuple[str, Body]]] = {}
        for axiom, body, term, expression in self.translation.leftovers:
            with contextlib.suppress(Unreadable):
                match body, self.translation.conditions(expression, term):
                    case Body(((name, "?x", None),), (), ()), [promised]:
                        found.setdefault(name, []).append((axiom, promised))
        return found


def translate(graph: Graph, names: Names, individuals: Names) -> Translation:
    translation = Axioms(graph, names, individuals).compile()
    SavedRules(graph, ExpressionReader(graph, names, individuals), translation).compile()
    return translation
