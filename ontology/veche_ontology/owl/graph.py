"""Sorts parsed triples into schema, assertions and annotations, and finds out what each IRI names."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import NamedTuple

from veche_ontology.language.names import Names, local_name
from veche_ontology.owl.documents import BASE, STANDARD, Documents, Malformed, Node, Standard, is_blank
from veche_schemas.errors import CannotStart


class EntityKind(Enum):
    CLASS = "owl:Class"
    OBJECT_PROPERTY = "owl:ObjectProperty"
    DATA_PROPERTY = "owl:DatatypeProperty"
    PROPERTY = "rdf:Property"
    ANNOTATION = "owl:AnnotationProperty"
    DATATYPE = "rdfs:Datatype"
    ONTOLOGY = "owl:Ontology"
    VARIABLE = "swrl:Variable"


PROPERTIES = (EntityKind.OBJECT_PROPERTY, EntityKind.DATA_PROPERTY, EntityKind.PROPERTY)

_DECLARATIONS = {kind.value: kind for kind in EntityKind} | {
    "rdfs:Class": EntityKind.CLASS,
    "owl:Restriction": EntityKind.CLASS,
}
STANDARD_ANNOTATIONS = {
    *["rdfs:label", "rdfs:comment", "rdfs:seeAlso", "rdfs:isDefinedBy", "owl:versionInfo", "owl:deprecated"],
    *["owl:priorVersion", "owl:backwardCompatibleWith", "owl:incompatibleWith"],
}
_CLASS, _PROPERTY = EntityKind.CLASS, EntityKind.PROPERTY
_USES: dict[str, tuple[EntityKind | None, EntityKind | None]] = {
    **dict.fromkeys(("rdfs:subClassOf", "owl:equivalentClass", "owl:disjointWith"), (_CLASS, _CLASS)),
    **dict.fromkeys(("owl:complementOf", "owl:unionOf", "owl:intersectionOf", "owl:disjointUnionOf"), (_CLASS, _CLASS)),
    **dict.fromkeys(("owl:someValuesFrom", "owl:allValuesFrom", "owl:onClass"), (None, _CLASS)),
    **dict.fromkeys(("rdfs:subPropertyOf", "owl:equivalentProperty", "owl:inverseOf"), (_PROPERTY, _PROPERTY)),
    **dict.fromkeys(("owl:propertyDisjointWith", "owl:propertyChainAxiom"), (_PROPERTY, _PROPERTY)),
    **dict.fromkeys(("rdfs:domain", "rdfs:range"), (_PROPERTY, _CLASS)),
    **dict.fromkeys(("owl:onProperty", "owl:assertionProperty"), (None, _PROPERTY)),
    "owl:oneOf": (_CLASS, None),
    "owl:hasKey": (_CLASS, _PROPERTY),
}
_EDITOR_VOCABULARIES = ("http://swrl.stanford.edu/", "http://sqwrl.stanford.edu/", "http://www.w3.org/2003/11/swrl")
_VAGUE = (EntityKind.PROPERTY, EntityKind.ANNOTATION, EntityKind.ONTOLOGY)
_LICENCES = ("http://purl.org/dc/terms/license", "http://creativecommons.org/ns#license")


class MissingImport(NamedTuple):
    file: str
    iri: str
    published: bool
    """The importing file states a licence, so it is someone else's, and the import holds none of the team's facts."""


class Graph:
    def __init__(self, documents: Documents, known: Mapping[Node, EntityKind] | None = None) -> None:
        """`known` holds what other files have declared."""
        self.documents = documents
        self.kinds: dict[Node, EntityKind] = dict(known or {})
        self.schema: list[tuple[Node, Node, Node]] = []
        self.assertions: list[tuple[Node, Node, Node]] = []
        self.annotations: list[tuple[Node, Node, Node]] = []
        self.undeclared: list[Node] = []
        """Classes and properties that only assertions mention."""
        self.puns: set[Node] = set()
        """Properties that are also classes."""
        self.two_sided: list[Node] = []
        """Properties that are declared both for individuals and for values."""
        self._about: defaultdict[Node, dict[Node, list[Node]]] = defaultdict(dict)
        others = []
        for triple in dict.fromkeys(documents.triples):
            subject, predicate, value = triple
            if predicate in STANDARD_ANNOTATIONS:
                self.annotations.append(triple)
            elif type(predicate) is Standard and (
                predicate != "rdf:type" or type(value) is Standard or is_blank(value)
            ):
                self.schema.append(triple)
                self._about[subject].setdefault(predicate, []).append(value)
            else:
                others.append(triple)
        self._find_kinds()
        for triple in others:
            self._sort(*triple)

    def values(self, node: Node, predicate: str) -> list[Node]:
        found = self._about[node].get(predicate, []) if node in self._about else []
        return [well_formed(value) for value in found]

    def value(self, node: Node, predicate: str) -> Node | None:
        return next(iter(self.values(node, predicate)), None)

    def members(self, head: Node) -> list[Node]:
        members, seen = [], set()
        while head != "rdf:nil":
            first = self.value(head, "rdf:first")
            if first is None or head in seen:
                raise CannotStart(f"{self.file_of(head)}: an RDF list is broken or circular")
            seen.add(head)
            members.append(first)
            head = self.value(head, "rdf:rest")
        return members

    def file_of(self, node: Node) -> str:
        return self.documents.file_of.get(node, "the ontology")

    def terms(self) -> dict[str, EntityKind]:
        """The named classes and properties."""
        wanted = (EntityKind.CLASS, *PROPERTIES)
        return {node: kind for node, kind in self.kinds.items() if kind in wanted and _is_iri(node)}

    def names(self) -> tuple[Names, Names]:
        """For classes and properties, and for individuals."""
        terms = self.terms()
        prefixes = STANDARD | self.documents.prefixes
        namespaces = Counter(iri.removesuffix(local_name(iri)) for iri in terms)
        home = prefixes.setdefault("", max(namespaces, key=namespaces.__getitem__, default=f"{BASE}#"))
        individuals = (node for node in self.documents.file_of if _is_iri(node) and node not in self.kinds)
        return Names(terms, prefixes, home), Names(individuals, prefixes, home)

    def missing_imports(self) -> Iterator[MissingImport]:
        present = [node for node, kind in self.kinds.items() if kind is EntityKind.ONTOLOGY]
        present += [value for _, predicate, value in self.schema if predicate == "owl:versionIRI"]
        given = {str(iri).rstrip("#/") for iri in (*present, *STANDARD.values())}
        licensed = {self.file_of(node) for node, link, _ in self.annotations if link in _LICENCES and node in present}
        for subject, predicate, value in self.schema:
            iri = str(value).rstrip("#/")
            if predicate == "owl:imports" and iri not in given and not iri.startswith(_EDITOR_VOCABULARIES):
                yield MissingImport(self.file_of(subject), str(value), self.file_of(subject) in licensed)

    def _find_kinds(self) -> None:
        for subject, predicate, value in self.schema:
            if predicate == "rdf:type" and (kind := _DECLARATIONS.get(value)):
                self._declare(subject, kind)
        for subject, predicate, value in self.schema:
            for node, kind in self._uses(subject, predicate, value):
                if kind and _is_iri(node):
                    self._note_kind(node, kind)

    def _declare(self, node: Node, kind: EntityKind) -> None:
        self._note_kind(node, kind)
        earlier = self.kinds[node]
        if {earlier, kind} == {EntityKind.OBJECT_PROPERTY, EntityKind.DATA_PROPERTY}:
            self.kinds[node] = EntityKind.PROPERTY
            self.two_sided.append(node)
        elif earlier in _VAGUE and kind is not _PROPERTY and not (kind is _CLASS and node in self.puns):
            self.kinds[node] = kind

    def _note_kind(self, node: Node, kind: EntityKind) -> None:
        """Gives the node this kind if it has none, and both kinds if one is a class and the other a property."""
        earlier = self.kinds.setdefault(node, kind)
        if _CLASS in (earlier, kind) and (earlier in PROPERTIES or kind in PROPERTIES):
            self.puns.add(node)
            self.kinds[node] = kind if earlier is _CLASS else earlier

    def _uses(self, subject: Node, predicate: Node, value: Node) -> Iterator[tuple[Node, EntityKind | None]]:
        if predicate == "rdf:type" and value.endswith("Property"):
            yield subject, EntityKind.PROPERTY
        left, right = _USES.get(predicate, (None, None))
        if predicate == "owl:members":
            types = self.values(subject, "rdf:type")
            right = _CLASS if "owl:AllDisjointClasses" in types else None if "owl:AllDifferent" in types else _PROPERTY
        if self.kinds.get(subject) is not EntityKind.ANNOTATION:
            yield subject, left
            for node in self.members(value) if right and self.values(value, "rdf:rest") else [value]:
                yield node, right

    def _sort(self, subject: Node, predicate: Node, value: Node) -> None:
        term, kind = (value, EntityKind.CLASS) if predicate == "rdf:type" else (predicate, EntityKind.PROPERTY)
        if not _is_iri(term):
            self.assertions.append((subject, predicate, value))
            return
        known = self.kinds.get(term)
        if known is None and subject not in self.kinds and not self._describes_schema(subject):
            self.kinds[term] = kind
            self.undeclared.append(term)
        elif known is not EntityKind.CLASS and known not in PROPERTIES:
            self.annotations.append((subject, predicate, value))
            return
        elif (known is EntityKind.CLASS) != (kind is EntityKind.CLASS) and term not in self.puns:
            self._note_kind(term, kind)
            self.undeclared.append(term)
        self.assertions.append((subject, predicate, value))

    def _describes_schema(self, node: Node) -> bool:
        types = self.values(node, "rdf:type")
        return any(type(each) is Standard and each not in ("owl:Thing", "owl:NamedIndividual") for each in types)


def well_formed(node: Node) -> Node:
    if type(node) is Malformed:
        raise CannotStart(node.message)
    return node


def _is_iri(node: Node) -> bool:
    return type(node) is str and not node.startswith("_:")
