"""Class expressions, data ranges and property expressions. Each prints as Protégé shows it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from veche_ontology.language.builtin.comparison import ordered
from veche_ontology.language.builtin.definition import as_text
from veche_ontology.language.builtin.strings import pattern
from veche_ontology.language.datatypes import Datatype, standard_datatype
from veche_ontology.language.limits import MAX_NESTING
from veche_ontology.language.names import Names
from veche_ontology.language.rules import AS_CLASS, NOTHING, THING, Triple
from veche_ontology.language.values import TRUE, Term, plain, written
from veche_ontology.owl.documents import Node, Standard, is_blank
from veche_ontology.owl.graph import EntityKind, Graph


class Unreadable(Exception):
    """The triples form no expression that OWL 2 defines."""


class Link(NamedTuple):
    name: str
    inverse: bool = False

    def atom(self, subject: Term, value: Term) -> Triple:
        return (self.name, value, subject) if self.inverse else (self.name, subject, value)

    def __str__(self) -> str:
        return f"inverse {self.name}" if self.inverse else self.name


@dataclass(frozen=True)
class Compound:
    operator: str
    """"and", "or" or "not"."""
    parts: tuple["Expression", ...]

    def __str__(self) -> str:
        joined = f" {self.operator} ".join(map(_bracketed, self.parts))
        return f"not {joined}" if self.operator == "not" else joined


@dataclass(frozen=True)
class OneOf:
    members: tuple[Term, ...]

    def __str__(self) -> str:
        return "{" + ", ".join(map(written, self.members)) + "}"


@dataclass(frozen=True)
class Restriction:
    link: Link
    operator: str
    """"some", "only", "value", "Self", "min", "max" or "exactly". A "value" has a OneOf as its filler."""
    filler: "Expression" = THING
    count: int = 0

    def __str__(self) -> str:
        if self.operator == "Self":
            return f"{self.link} Self"
        if self.operator in ("min", "max", "exactly"):
            return f"{self.link} {self.operator} {self.count} {_bracketed(self.filler)}".removesuffix(f" {THING}")
        filler = str(self.filler)[1:-1] if self.operator == "value" else _bracketed(self.filler)
        return f"{self.link} {self.operator} {filler}"


@dataclass(frozen=True)
class Values:
    name: str
    holds: Callable[[Term], object] = field(compare=False)

    def __str__(self) -> str:
        return self.name


Expression: TypeAlias = str | Compound | OneOf | Restriction | Values

_OPERATORS = {"owl:intersectionOf": "and", "owl:unionOf": "or"}
_COUNTS = {
    f"owl:{name}": operator
    for operator, names in {
        "min": ("minCardinality", "minQualifiedCardinality"),
        "max": ("maxCardinality", "maxQualifiedCardinality"),
        "exactly": ("cardinality", "qualifiedCardinality"),
    }.items()
    for name in names
}
_FACETS: dict[str, tuple[str, Callable[[Term, Node], object]]] = {
    "xsd:minInclusive": (">=", lambda term, bound: ordered("swrlb:greaterThanOrEqual", term, bound)),
    "xsd:minExclusive": (">", lambda term, bound: ordered("swrlb:greaterThan", term, bound)),
    "xsd:maxInclusive": ("<=", lambda term, bound: ordered("swrlb:lessThanOrEqual", term, bound)),
    "xsd:maxExclusive": ("<", lambda term, bound: ordered("swrlb:lessThan", term, bound)),
    "xsd:length": ("length", lambda term, length: len(as_text(term)) == length),
    "xsd:minLength": ("minLength", lambda term, length: len(as_text(term)) >= length),
    "xsd:maxLength": ("maxLength", lambda term, length: len(as_text(term)) <= length),
    "xsd:pattern": ("pattern", lambda term, source: pattern(as_text(source)).fullmatch(as_text(term))),
}
_MAX_PARTS = 100_000


class ExpressionReader:
    def __init__(self, graph: Graph, names: Names, individuals: Names) -> None:
        self._graph = graph
        self._names = names
        self._individuals = individuals
        self._parts = 0

    def term(self, node: Node) -> Term:
        return self._individuals.of(str(node)) if isinstance(node, str) else node

    def class_name(self, node: Node) -> str:
        return self._names.of(node) + (AS_CLASS if node in self._graph.puns else "")

    def link(self, node: Node) -> Link:
        inverse = self._graph.value(node, "owl:inverseOf") if is_blank(node) else None
        if type(inverse or node) is not str or is_blank(inverse or node):
            raise Unreadable(f"the property {inverse or node}")
        return Link(self._names.of(inverse or node), inverse is not None)

    def expression(self, node: Node, depth: int = 0) -> Expression:
        self._parts = self._parts + 1 if depth else 0
        if depth > MAX_NESTING or self._parts > _MAX_PARTS:
            raise Unreadable(f"an expression that is circular, huge or nested more than {MAX_NESTING} deep")
        if node in (THING, NOTHING):
            return str(node)
        if type(node) is Standard and (datatype := standard_datatype(node)):
            return Values(node, datatype.holds)
        if type(node) is not str:
            raise Unreadable(f"{written(node)} as a class")
        if self._graph.kinds.get(node) is EntityKind.DATATYPE and not is_blank(node):
            return self._defined_datatype(node, depth)
        return self.definition(node, depth) if is_blank(node) else self.class_name(node)

    def definition(self, node: Node, depth: int = 0) -> Expression:
        """What the node's own triples say that it is."""
        value, members = self._graph.value, self._graph.members
        for predicate, operator in _OPERATORS.items():
            if parts := value(node, predicate):
                return Compound(operator, tuple(self.expression(part, depth + 1) for part in members(parts)))
        if other := value(node, "owl:complementOf") or value(node, "owl:datatypeComplementOf"):
            return Compound("not", (self.expression(other, depth + 1),))
        if listed := value(node, "owl:oneOf"):
            return OneOf(tuple(map(self.term, members(listed))))
        if link := value(node, "owl:onProperty"):
            return self._restriction(node, self.link(link), depth + 1)
        if base := value(node, "owl:onDatatype"):
            return self._narrowed(self.expression(base, depth + 1), value(node, "owl:withRestrictions") or "rdf:nil")
        raise Unreadable("an anonymous class without a definition")

    def base_datatype(self, node: Node) -> Datatype | None:
        """The standard datatype that a range is, or narrows."""
        for _ in range(MAX_NESTING):
            if node is None or type(node) is Standard:
                return standard_datatype(node or "")
            node = self._graph.value(node, "owl:onDatatype") or self._graph.value(node, "owl:equivalentClass")
        return None

    def _defined_datatype(self, node: Node, depth: int) -> Expression:
        if definition := self._graph.value(node, "owl:equivalentClass"):
            return self.expression(definition, depth + 1)
        return self.definition(node, depth)

    def _restriction(self, node: Node, link: Link, depth: int) -> Restriction:
        value = self._graph.value
        for predicate, operator in (("owl:someValuesFrom", "some"), ("owl:allValuesFrom", "only")):
            if filler := value(node, predicate):
                return Restriction(link, operator, self.expression(filler, depth))
        if (member := value(node, "owl:hasValue")) is not None:
            return Restriction(link, "value", OneOf((self.term(member),)))
        if value(node, "owl:hasSelf") == TRUE:
            return Restriction(link, "Self")
        filler = value(node, "owl:onClass") or value(node, "owl:onDataRange") or THING
        for predicate, operator in _COUNTS.items():
            if (count := plain(value(node, predicate))).isdecimal():  # Older editors leave out the datatype.
                return Restriction(link, operator, self.expression(filler, depth), int(count[:100]))
        raise Unreadable(f"an incomplete restriction on {link}")

    def _narrowed(self, base: Expression, facets: Node) -> Values:
        nodes = self._graph.members(facets)
        found = [
            (*_FACETS[name], bound) for node in nodes for name in _FACETS for bound in self._graph.values(node, name)
        ]
        if not isinstance(base, Values) or len(found) < len(nodes):
            raise Unreadable(f"a restriction of the datatype {base}")
        try:
            for source in (bound for sign, _, bound in found if sign == "pattern"):
                pattern(as_text(source))
        except (TypeError, ValueError) as error:
            raise Unreadable(f"a pattern for {base}: {error}") from None
        name = f"{base}[{', '.join(f'{sign} {written(bound)}' for sign, _, bound in found)}]"
        return Values(name, lambda term: base.holds(term) and all(holds(term, bound) for _, holds, bound in found))


def _bracketed(expression: Expression) -> str:
    return f"({expression})" if isinstance(expression, Compound | Restriction) else str(expression)
