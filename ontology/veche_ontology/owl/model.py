"""Models an ontology's classes and properties in an owlready2 World, and reads the vocabulary from there.

The World gets no imports, which it would fetch, no `python_module` annotation, which would make it import code,
and no individuals, which would make it slow.
"""

import contextlib
import io
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import owlready2
import rdflib

from veche_ontology.language.datatypes import Datatype
from veche_ontology.language.names import Names
from veche_ontology.language.values import Literal as Value
from veche_ontology.language.vocabulary import Class, Property
from veche_ontology.owl.documents import BASE, STANDARD, Node
from veche_ontology.owl.expressions import ExpressionReader
from veche_ontology.owl.graph import EntityKind, Graph
from veche_schemas.errors import CannotStart

_LABELS = {"rdfs:label", *(f"http://www.w3.org/2004/02/skos/core#{kind}Label" for kind in ("pref", "alt", "hidden"))}
_TAKES: dict[EntityKind, Literal["individual", "value", "either"]] = {
    EntityKind.OBJECT_PROPERTY: "individual",
    EntityKind.DATA_PROPERTY: "value",
    EntityKind.PROPERTY: "either",
}


class _Entity(NamedTuple):
    """One IRI may name both a class and a property."""

    iri: str
    is_class: bool


@contextlib.contextmanager
def world_of(graph: rdflib.Graph) -> Iterator[Any]:
    for predicate in set(graph.predicates()):
        if predicate == rdflib.OWL.imports or str(predicate).endswith(("#python_module", "#python_name")):
            graph.remove((None, predicate, None))
    world = owlready2.World()
    try:
        # owlready2 prints its remarks, for example on a cycle of subclasses, which OWL allows.
        with contextlib.redirect_stderr(io.StringIO()):
            source = io.BytesIO(graph.serialize(format="nt", encoding="utf-8"))
            world.get_ontology(BASE).load(fileobj=source, format="ntriples")
            yield world
    except RecursionError:
        raise CannotStart("the ontology's hierarchy is hundreds of levels deep, which is too deep to load") from None
    finally:
        world.close()


def model(graph: Graph, expressions: ExpressionReader, names: Names) -> list[Class | Property]:
    terms = {_Entity(iri, kind is EntityKind.CLASS): kind for iri, kind in graph.terms().items()}
    terms |= {_Entity(iri, is_class=True): EntityKind.CLASS for iri in sorted(graph.puns)}
    stand_ins = {term: rdflib.URIRef(f"{BASE}#term{n}") for n, term in enumerate(terms)}
    iris = {str(stand_in): term.iri for term, stand_in in stand_ins.items()}

    def named(classes: list[Any]) -> tuple[str, ...]:
        return tuple(sorted(expressions.class_name(iris[each.iri]) for each in classes if each.iri in iris))

    labels: defaultdict[Node, list[str]] = defaultdict(list)
    for subject, predicate, value in graph.annotations:
        if predicate in _LABELS and isinstance(value, Value):
            labels[subject].append(str(value.value))
    found: list[Class | Property] = []
    with world_of(_outline(graph, stand_ins)) as world:
        for term, kind in terms.items():
            iri, entity = term.iri, world[str(stand_ins[term])]
            label, comment = _english(entity.label), _english(entity.comment)
            name = expressions.class_name(iri) if term.is_class else names.of(iri)
            synonyms = tuple(other for other in labels[iri] if other != label)
            if term.is_class:
                found.append(Class(name, label, comment, named(entity.is_a), synonyms))
                continue
            lineage = sorted(iris[each.iri] for each in entity.ancestors() if getattr(each, "iri", "") in iris)
            datatypes = _datatypes(graph, expressions, [iri, *lineage])
            ranges = named(entity.range) + tuple(datatype.name for datatype in datatypes)
            takes = "value" if datatypes else _TAKES[kind]
            found.append(Property(name, takes, label, comment, named(entity.domain), ranges, datatypes, synonyms))
    return found


def _outline(graph: Graph, stand_ins: dict[_Entity, rdflib.URIRef]) -> rdflib.Graph:
    """The named terms with their hierarchy, under plain IRIs, since owlready2 splits only some forms of IRI."""
    outline = rdflib.Graph()
    for (iri, is_class), stand_in in stand_ins.items():
        outline.add((stand_in, rdflib.RDF.type, rdflib.OWL.Class if is_class else rdflib.OWL.ObjectProperty))
        for predicate in ("rdfs:subClassOf",) if is_class else ("rdfs:subPropertyOf", "rdfs:domain", "rdfs:range"):
            wants_class = predicate != "rdfs:subPropertyOf"
            for other in graph.values(iri, predicate):
                if (target := stand_ins.get(_Entity(other, wants_class), stand_in)) != stand_in:
                    outline.add((stand_in, _iri(predicate), target))
    for subject, predicate, value in graph.annotations:
        if predicate in ("rdfs:label", "rdfs:comment") and isinstance(value, Value):
            language = value.kind[1:] if value.kind.startswith("@") else None
            for term in stand_ins.keys() & {_Entity(subject, is_class) for is_class in (True, False)}:
                outline.add((stand_ins[term], _iri(predicate), rdflib.Literal(str(value.value), lang=language)))
    return outline


def _datatypes(graph: Graph, expressions: ExpressionReader, lineage: list[str]) -> tuple[Datatype, ...]:
    """The narrower come first, since the first decides how a string is read."""
    ranges = (node for iri in lineage for node in graph.values(iri, "rdfs:range"))
    datatypes = dict.fromkeys(filter(None, map(expressions.base_datatype, ranges)))
    return tuple(sorted(datatypes, key=lambda datatype: datatype.kind == "any"))


def _english(texts: list[Any]) -> str:
    return str(min(texts, key=lambda text: (getattr(text, "lang", "en")[:2] != "en", str(text)), default="")).strip()


def _iri(name: str) -> rdflib.URIRef:
    prefix, _, local = name.partition(":")
    return rdflib.URIRef(STANDARD[prefix] + local)
