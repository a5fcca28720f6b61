"""Reads OWL/XML, which Protégé saves, into the triples that the OWL 2 mapping to RDF gives.

owlready2 has such a reader, but it changes verdicts without a word: it drops rules, keys and negative assertions,
keeps two of any number of equivalent classes, and reads decimals as floats.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from urllib.parse import urljoin
from xml.etree.ElementTree import Element, fromstring

from rdflib import OWL, RDF, RDFS, XSD, BNode, Graph, Literal, Namespace, URIRef
from rdflib.term import Node

_SWRL = Namespace("http://www.w3.org/2003/11/swrl#")
_XML = "{http://www.w3.org/XML/1998/namespace}"

# Most elements have an Object and a Data form that map alike, so these tables name them without either word.
_DECLARED = {
    **{name: OWL[name] for name in ("Class", "ObjectProperty", "AnnotationProperty", "NamedIndividual")},
    "DataProperty": OWL.DatatypeProperty,
    "Datatype": RDFS.Datatype,
}
_OPPOSITES = {"InverseOf": OWL.inverseOf, "ComplementOf": OWL.complementOf}
_LISTS = {"IntersectionOf": OWL.intersectionOf, "UnionOf": OWL.unionOf, "OneOf": OWL.oneOf}
_FILLED = {"SomeValuesFrom": OWL.someValuesFrom, "AllValuesFrom": OWL.allValuesFrom, "HasValue": OWL.hasValue}
_COUNTED = {
    "MinCardinality": (OWL.minCardinality, OWL.minQualifiedCardinality),
    "MaxCardinality": (OWL.maxCardinality, OWL.maxQualifiedCardinality),
    "ExactCardinality": (OWL.cardinality, OWL.qualifiedCardinality),
}
_PAIRS = {
    "SubClassOf": RDFS.subClassOf,
    "EquivalentClasses": OWL.equivalentClass,
    "DatatypeDefinition": OWL.equivalentClass,
    "SubPropertyOf": RDFS.subPropertyOf,
    "EquivalentProperties": OWL.equivalentProperty,
    "InverseProperties": OWL.inverseOf,
    "PropertyDomain": RDFS.domain,
    "PropertyRange": RDFS.range,
    "SameIndividual": OWL.sameAs,
}
_GROUPS = {
    "DisjointClasses": OWL.AllDisjointClasses,
    "DisjointProperties": OWL.AllDisjointProperties,
    "DifferentIndividuals": OWL.AllDifferent,
}
_HEADED_LISTS = {"DisjointUnion": OWL.disjointUnionOf, "HasKey": OWL.hasKey}
_TRAITS = ("Functional", "InverseFunctional", "Reflexive", "Irreflexive", "Symmetric", "Asymmetric", "Transitive")
_CHARACTERISTICS = {f"{trait}Property": OWL[f"{trait}Property"] for trait in _TRAITS}
_ATOMS = {
    "ClassAtom": ("classPredicate", "argument1"),
    "RangeAtom": ("dataRange", "argument1"),
    "PropertyAtom": ("propertyPredicate", "argument1", "argument2"),
    "SameIndividualAtom": ("argument1", "argument2"),
    "DifferentIndividualsAtom": ("argument1", "argument2"),
}
_WITHOUT_EFFECT = ("Prefix", "SubAnnotationPropertyOf", "AnnotationPropertyDomain", "AnnotationPropertyRange")


class OwlXmlReader:
    """Raises ParseError for bad XML, and ValueError or LookupError for an element that OWL/XML does not allow."""

    def __init__(self, content: bytes, graph: Graph, base: str) -> None:
        self._root, self._graph = fromstring(content), graph
        self._base = self._root.get(f"{_XML}base") or self._root.get("ontologyIRI") or base
        self._prefixes = {"rdf": str(RDF), "rdfs": str(RDFS), "owl": str(OWL), "xsd": str(XSD)}
        self._anonymous: defaultdict[str, BNode] = defaultdict(BNode)

    def read(self) -> Graph:
        for prefix in (each for each in self._root if _tag(each) == "Prefix"):
            self._prefixes[prefix.attrib["name"]] = prefix.attrib["IRI"]
            self._graph.bind(prefix.attrib["name"], prefix.attrib["IRI"])
        ontology = URIRef(self._root.get("ontologyIRI", self._base))
        self._graph.add((ontology, RDF.type, OWL.Ontology))
        if version := self._root.get("versionIRI"):
            self._graph.add((ontology, OWL.versionIRI, URIRef(version)))
        self._annotate(ontology, self._root)
        for element in _parts(self._root):
            if _tag(element) == "Import":
                self._graph.add((ontology, OWL.imports, self._iri(element.text or "")))
            elif _tag(element) not in _WITHOUT_EFFECT:
                self._axiom(element)
        return self._graph

    def _axiom(self, element: Element) -> None:
        add, parts = self._graph.add, _parts(element)
        match _kind(element), [*map(self._node, parts)]:
            case "Declaration", [entity]:
                add((entity, RDF.type, _DECLARED[_tag(parts[0])]))
            case "SubPropertyOf", [chain, link] if _kind(parts[0]) == "PropertyChain":
                add((link, OWL.propertyChainAxiom, chain))
            case kind, nodes if kind in _PAIRS:
                for left, right in pairwise(nodes):
                    add((left, _PAIRS[kind], right))
            case kind, nodes if kind in _GROUPS:
                self._blank({RDF.type: _GROUPS[kind], OWL.members: self._list(nodes)})
            case kind, [first, *rest] if kind in _HEADED_LISTS:
                add((first, _HEADED_LISTS[kind], self._list(rest)))
            case kind, [link] if kind in _CHARACTERISTICS:
                add((link, RDF.type, _CHARACTERISTICS[kind]))
            case _, nodes:
                self._assertion(element, nodes)

    def _assertion(self, element: Element, nodes: Sequence[Node]) -> None:
        add, parts = self._graph.add, _parts(element)
        match _kind(element), nodes:
            case "ClassAssertion", [expression, member]:
                add((member, RDF.type, expression))
            case "PropertyAssertion", [_, subject, value] if _kind(parts[0]) == "InverseOf":
                add((value, self._node(parts[0][0]), subject))
            case "PropertyAssertion" | "AnnotationAssertion", [link, subject, value]:
                add((subject, link, value))
            case "NegativePropertyAssertion", [link, subject, value]:
                target = OWL.targetValue if isinstance(value, Literal) else OWL.targetIndividual
                said = {OWL.sourceIndividual: subject, OWL.assertionProperty: link, target: value}
                self._blank({RDF.type: OWL.NegativePropertyAssertion, **said})
            case "DLSafeRule", [body, head]:
                self._annotate(self._blank({RDF.type: _SWRL.Imp, _SWRL.body: body, _SWRL["head"]: head}), element)
            case _:
                raise ValueError(f"<{_tag(element)}> with {len(parts)} parts is no axiom of OWL/XML")

    def _node(self, element: Element) -> Node:
        tag, text = _tag(element), element.text or ""
        if tag == "Literal":
            language, datatype = element.get(f"{_XML}lang"), element.get("datatypeIRI")
            return Literal(text, language or None, (datatype and not language and self._iri(datatype)) or None)
        if tag == "AnonymousIndividual":
            return self._anonymous[element.attrib["nodeID"]]
        if tag in ("IRI", "AbbreviatedIRI"):
            return self._iri(text) if tag == "IRI" else self._expanded(text)
        if tag not in (*_DECLARED, "Variable"):
            return self._expression(element)
        entity = self._named(element)
        if tag == "Variable":
            self._graph.add((entity, RDF.type, _SWRL.Variable))
        return entity

    def _expression(self, element: Element) -> Node:
        match _kind(element), [*map(self._node, _parts(element))]:
            case "PropertyChain" | "Body" | "Head", nodes:
                return self._list(nodes)
            case kind, [other] if kind in _OPPOSITES:
                return self._blank({_OPPOSITES[kind]: other})
            case kind, nodes if kind in _LISTS:
                return self._blank({_LISTS[kind]: self._list(nodes)})
            case kind, [link, filler] if kind in _FILLED:
                return self._blank({OWL.onProperty: link, _FILLED[kind]: filler})
            case "HasSelf", [link]:
                return self._blank({OWL.onProperty: link, OWL.hasSelf: Literal(True)})
            case kind, [link, *filler] if kind in _COUNTED:
                count = Literal(element.attrib["cardinality"], datatype=XSD.nonNegativeInteger)
                within = OWL.onClass if _tag(element).startswith("Object") else OWL.onDataRange
                counted = {_COUNTED[kind][1]: count, within: filler[0]} if filler else {_COUNTED[kind][0]: count}
                return self._blank({OWL.onProperty: link, **counted})
            case "DatatypeRestriction", [datatype, *facets]:
                return self._blank({OWL.onDatatype: datatype, OWL.withRestrictions: self._list(facets)})
            case "FacetRestriction", [bound]:
                return self._blank({self._iri(element.attrib["facet"]): bound})
            case _, nodes:
                return self._atom(element, nodes)

    def _atom(self, element: Element, nodes: Sequence[Node]) -> Node:
        kind = _kind(element)
        if kind == "BuiltInAtom":
            return self._blank({_SWRL.builtin: self._named(element), _SWRL.arguments: self._list(nodes)})
        if kind in _ATOMS and len(nodes) == len(_ATOMS[kind]):
            places = {_SWRL[place]: node for place, node in zip(_ATOMS[kind], nodes, strict=True)}
            return self._blank({RDF.type: _SWRL[kind], **places})
        raise ValueError(f"<{_tag(element)}> with {len(element)} parts is no expression of OWL/XML")

    def _annotate(self, subject: Node, element: Element) -> None:
        for annotation in (each for each in element if _tag(each) == "Annotation"):
            link, value = map(self._node, _parts(annotation))
            self._graph.add((subject, link, value))

    def _named(self, element: Element) -> URIRef:
        iri = element.get("IRI")
        return self._expanded(element.attrib["abbreviatedIRI"]) if iri is None else self._iri(iri)

    def _iri(self, text: str) -> URIRef:
        """Protégé writes a name in the base's own namespace as what follows the base, whether that has a # or not."""
        text = text.strip()
        if text.startswith("#"):
            return URIRef(self._base.removesuffix("#") + text)
        if ":" in text:
            return URIRef(text)
        return URIRef(self._base + text if self._base.endswith("#") or text[:1] == "/" else urljoin(self._base, text))

    def _expanded(self, text: str) -> URIRef:
        prefix, _, local = text.strip().rpartition(":")
        if prefix not in self._prefixes:
            raise ValueError(f"the prefix of {text} is not declared")
        return URIRef(self._prefixes[prefix] + local)

    def _blank(self, values: dict[URIRef, Node]) -> Node:
        node = BNode()
        for predicate, value in values.items():
            self._graph.add((node, predicate, value))
        return node

    def _list(self, nodes: Sequence[Node]) -> Node:
        rest: Node = RDF.nil
        for node in reversed(nodes):
            rest = self._blank({RDF.first: node, RDF.rest: rest})
        return rest


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _kind(element: Element) -> str:
    tag = _tag(element)
    return tag if tag.startswith("Datatype") else tag.replace("Object", "").replace("Data", "")


def _parts(element: Element) -> list[Element]:
    return [part for part in element if _tag(part) != "Annotation"]
