"""Compiles each axiom of a graph. What OWL 2 RL cannot say is recorded, never dropped in silence."""

import itertools
from collections.abc import Callable, Iterable

from veche_ontology.language.builtin.comparison import DISTINCT
from veche_ontology.language.names import Names
from veche_ontology.language.rules import DIFFERENT_FROM, SAME_AS, THING, Body, Call, Triple, statement
from veche_ontology.language.values import Variable, written
from veche_ontology.owl.documents import Malformed, Node, is_blank
from veche_ontology.owl.expressions import Compound, Expression, ExpressionReader, Link, Restriction, Unreadable
from veche_ontology.owl.graph import PROPERTIES, EntityKind, Graph
from veche_ontology.owl.groups import LargeGroup
from veche_ontology.owl.translation import Translation
from veche_schemas.errors import CannotStart

X, Y, Z = Variable("?x"), Variable("?y"), Variable("?z")

_MAX_GROUP = 1000  # A group costs a fact or a rule for each pair of its members.
_DEFINITIONS = ("owl:intersectionOf", "owl:unionOf", "owl:complementOf", "owl:oneOf", "owl:onProperty")
_PARTS = {
    *(f"rdf:{name}" for name in ["first", "rest"]),
    *(
        f"owl:{name}"
        for name in ["imports", "versionIRI", "members", "distinctMembers", "onClass", "onDataRange", "onDatatype"]
    ),
    *(f"owl:{name}" for name in ["someValuesFrom", "allValuesFrom", "hasValue", "hasSelf", "withRestrictions"]),
    *(f"owl:{name}" for name in ["assertionProperty", "targetIndividual", "targetValue"]),
    *(f"owl:{name}" for name in ["annotatedSource", "annotatedProperty", "annotatedTarget", "datatypeComplementOf"]),
}
"""Predicates that are read as part of some other triple's axiom."""


class Axioms:
    def __init__(self, graph: Graph, names: Names, individuals: Names) -> None:
        self.translation = Translation()
        self._graph = graph
        self._names = names
        self._read = ExpressionReader(graph, names, individuals)
        self._handlers: dict[str, Callable[[Node, Node], None]] = {
            "rdf:type": self._typed,
            "rdfs:subClassOf": self._subclass,
            "owl:equivalentClass": lambda a, b: self._equivalent(self._read.expression(a), self._read.expression(b)),
            "owl:disjointWith": lambda a, b: self._disjoint([a, b]),
            "owl:disjointUnionOf": self._disjoint_union,
            "owl:hasKey": self._key,
            "rdfs:subPropertyOf": lambda a, b: self._included("SubPropertyOf", a, b),
            "owl:equivalentProperty": lambda a, b: self._included("EquivalentTo", a, b),
            "owl:inverseOf": lambda a, b: None if is_blank(a) else self._included("InverseOf", a, b),
            "owl:propertyChainAxiom": self._chain,
            "owl:propertyDisjointWith": lambda a, b: self._disjoint_properties([a, b]),
            "rdfs:domain": lambda a, b: self._confined("Domain", X, a, b),
            "rdfs:range": lambda a, b: self._confined("Range", Y, a, b),
            "owl:sameAs": self._same,
            "owl:differentFrom": lambda a, b: self._different([a, b]),
            "owl:sourceIndividual": self._denied,
            **dict.fromkeys(_DEFINITIONS, self._defined),
        }

    def compile(self) -> Translation:
        for subject, predicate, value in self._graph.schema:
            if self._graph.kinds.get(subject) in (EntityKind.ANNOTATION, EntityKind.DATATYPE) or _is_part(predicate):
                continue
            try:
                if predicate not in self._handlers:
                    raise Unreadable("a term that OWL 2 does not define")
                self._handlers[predicate](subject, value)
            except Unreadable as reason:
                about = "an anonymous term" if is_blank(subject) else self._names.of(subject)
                self.translation.unused.append(f"{predicate} on {about}, which uses {reason}")
        self.translation.facts += self._assertions()
        return self.translation

    def _assertions(self) -> Iterable[Triple]:
        name = {iri: self._names.of(iri) for iri in self._graph.terms()}
        term = {node: self._read.term(node) for node in self._graph.documents.file_of}
        kinds = self._graph.kinds
        classes = name | {iri: self._read.class_name(iri) for iri in self._graph.puns}
        for subject, predicate, value in self._graph.assertions:
            if predicate == "rdf:type" and value in classes:
                yield classes[value], term.get(subject, subject), None
                continue
            fact = (name.get(predicate, str(predicate)), term.get(subject, subject), term.get(value, value))
            wrong = EntityKind.DATA_PROPERTY if isinstance(value, str) else EntityKind.OBJECT_PROPERTY
            if type(value) is Malformed:
                self.translation.irregular.append((fact, f"{value.message}, in the {fact[0]} of {written(fact[1])}"))
            elif kinds.get(predicate, wrong) is wrong:
                cause = f"does not suit an {wrong.value}" if predicate in kinds else "has a value in place of a class"
                self.translation.irregular.append((fact, f"{self._graph.file_of(subject)}: {statement(fact)} {cause}"))
            else:
                yield fact

    def _typed(self, subject: Node, kind: Node) -> None:
        if is_blank(kind) or kind == "owl:Nothing":
            individual, expression = self._read.term(subject), self._read.expression(kind)
            self.translation.conclude(f"{written(individual)} Type {expression}", Body(), individual, expression)
        elif kind in ("owl:Thing", "owl:NamedIndividual"):
            self.translation.facts.append((THING, self._read.term(subject), None))
        elif kind == "owl:NegativePropertyAssertion" and not self._graph.values(subject, "owl:sourceIndividual"):
            raise Unreadable("an incomplete negative assertion")
        elif kind.startswith("owl:All"):
            listed = self._graph.value(subject, "owl:members") or self._graph.value(subject, "owl:distinctMembers")
            handlers = {"owl:AllDifferent": self._different, "owl:AllDisjointClasses": self._disjoint}
            handlers.get(kind, self._disjoint_properties)(self._graph.members(listed or "rdf:nil"))
        elif kind.startswith("owl:") and kind.endswith("Property"):
            self._characteristic(subject, kind.removeprefix("owl:").removesuffix("Property"))

    def _characteristic(self, node: Node, name: str) -> None:
        if name in ("Object", "Datatype", "Annotation", "Ontology", "Deprecated"):
            return
        link, out = self._read.link(node), self.translation
        axiom, atom = f"{name}: {link}", link.atom
        match name:
            case "Functional":
                out.conclude(axiom, Body(), X, Restriction(link, "max", THING, 1))
            case "InverseFunctional":
                # With a functional inverse this says nothing new, and a second value must stay a clash.
                if not self._has_functional_inverse(node):
                    out.rule(axiom, _two(atom(X, Z), atom(Y, Z)), (SAME_AS, X, Y), links=True)
            case "Transitive":
                out.rule(axiom, Body((atom(X, Y), atom(Y, Z))), atom(X, Z), links=True)
            case "Symmetric":
                out.rule(axiom, Body((atom(X, Y),)), atom(Y, X), restates=True)
            case "Asymmetric":
                out.rule(axiom, Body((atom(X, Y), atom(Y, X))), None)
            case "Reflexive":
                out.rule(axiom, Body(((THING, X, None),)), atom(X, X))
            case "Irreflexive":
                out.rule(axiom, Body((atom(X, X),)), None)
            case _:
                raise Unreadable(f"owl:{name}Property")

    def _has_functional_inverse(self, node: Node) -> bool:
        pairs = ((a, b) for a, predicate, b in self._graph.schema if predicate == "owl:inverseOf" and node in (a, b))
        inverses = (b if a == node else a for a, b in pairs)
        return any("owl:FunctionalProperty" in self._graph.values(inverse, "rdf:type") for inverse in inverses)

    def _subclass(self, a: Node, b: Node) -> None:
        sub, sup = self._read.expression(a), self._read.expression(b)
        self.translation.subclass(f"{sub} SubClassOf {sup}", sub, sup)

    def _equivalent(self, a: Expression, b: Expression) -> None:
        for sub, sup in ((a, b), (b, a)):
            self.translation.subclass(f"{a} EquivalentTo {b}", sub, sup, restates=True)

    def _defined(self, node: Node, _: Node) -> None:
        if not is_blank(node):
            self._equivalent(self._read.expression(node), self._read.definition(node))

    def _disjoint(self, nodes: list[Node]) -> None:
        for a, b in itertools.combinations(map(self._read.expression, self._few(nodes)), 2):
            self.translation.subclass(f"{a} DisjointWith {b}", a, Compound("not", (b,)))

    def _few(self, nodes: list[Node]) -> list[Node]:
        if len(nodes) > _MAX_GROUP:
            file = self._graph.file_of(nodes[0])
            raise CannotStart(f"{file}: one axiom may make at most {_MAX_GROUP:,} terms disjoint, not {len(nodes):,}")
        return nodes

    def _disjoint_union(self, node: Node, listed: Node) -> None:
        parts = self._graph.members(listed)
        self._equivalent(self._read.expression(node), Compound("or", tuple(map(self._read.expression, parts))))
        self._disjoint(parts)

    def _key(self, node: Node, listed: Node) -> None:
        owner, links = self._read.expression(node), [self._read.link(each) for each in self._graph.members(listed)]
        shared = [(link, self.translation.variable()) for link in links]
        same_key = _two(*(link.atom(term, value) for link, value in shared for term in (X, Y)))
        for first, second in itertools.product(*(self.translation.conditions(owner, term) for term in (X, Y))):
            axiom = f"{owner} HasKey {', '.join(map(str, links))}"
            self.translation.rule(axiom, same_key.joined(first).joined(second), (SAME_AS, X, Y), links=True)

    def _included(self, word: str, a: Node, b: Node) -> None:
        if b in ("owl:topObjectProperty", "owl:topDataProperty") and word == "SubPropertyOf":
            return
        sub, sup = self._read.link(a), self._read.link(b)
        atoms = sub.atom(X, Y), (sup.atom(Y, X) if word == "InverseOf" else sup.atom(X, Y))
        for body, head in [atoms] if word == "SubPropertyOf" else [atoms, atoms[::-1]]:
            self.translation.rule(f"{sub} {word} {sup}", Body((body,)), head, restates=True)

    def _chain(self, node: Node, listed: Node) -> None:
        link, links = self._read.link(node), [self._read.link(each) for each in self._graph.members(listed)]
        stops = [X, *(self.translation.variable() for _ in links[1:]), Y]
        body = Body(tuple(map(Link.atom, links, stops, stops[1:])))
        self.translation.rule(f"{' o '.join(map(str, links))} SubPropertyOf {link}", body, link.atom(X, Y))

    def _disjoint_properties(self, nodes: list[Node]) -> None:
        for a, b in itertools.combinations(map(self._read.link, self._few(nodes)), 2):
            self.translation.rule(f"{a} DisjointWith {b}", Body((a.atom(X, Y), b.atom(X, Y))), None)

    def _confined(self, word: str, term: Variable, node: Node, within: Node) -> None:
        if within not in ("rdfs:Literal", "rdfs:Resource"):
            link, expression = self._read.link(node), self._read.expression(within)
            self.translation.conclude(f"{link} {word} {expression}", Body((link.atom(X, Y),)), term, expression)

    def _same(self, a: Node, b: Node) -> None:
        kinds = self._graph.kinds.get(a), self._graph.kinds.get(b)
        if kinds == (EntityKind.CLASS, EntityKind.CLASS):
            self._equivalent(self._read.expression(a), self._read.expression(b))
        elif kinds[0] in PROPERTIES and kinds[1] in PROPERTIES:
            self._included("EquivalentTo", a, b)
        self.translation.facts.append((SAME_AS, self._read.term(a), self._read.term(b)))

    def _different(self, nodes: list[Node]) -> None:
        members = list(map(self._read.term, nodes))
        if len(members) <= _MAX_GROUP:
            self.translation.facts += [(DIFFERENT_FROM, a, b) for a, b in itertools.combinations(members, 2)]
            return
        groups = self.translation.large_groups
        groups.append(LargeGroup(f"AllDifferent of {len(members):,} individuals", f"place in list {len(groups) + 1}"))
        self.translation.facts += groups[-1].facts(members)

    def _denied(self, node: Node, source: Node) -> None:
        value = self._graph.value
        link = value(node, "owl:assertionProperty")
        target = value(node, "owl:targetIndividual") or value(node, "owl:targetValue")
        if None in (link, target):
            raise Unreadable("an incomplete negative assertion")
        atom = self._read.link(link).atom(self._read.term(source), self._read.term(target))
        self.translation.rule(f"not {statement(atom)}", Body((atom,)), None)


def _is_part(predicate: str) -> bool:
    return predicate in _PARTS or predicate.endswith("ardinality") or predicate.startswith(("xsd:", "swrl"))


def _two(*atoms: Triple) -> Body:
    return Body(atoms, calls=(Call(DISTINCT, (X, Y)),))
