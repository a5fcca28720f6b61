"""SWRL rules as Protégé saves them inside an ontology."""

from veche_ontology.language.builtin.catalogue import BUILTINS, check_arguments
from veche_ontology.language.names import local_name
from veche_ontology.language.rules import DIFFERENT_FROM, SAME_AS, THING, Body, Call, Rule
from veche_ontology.language.safety import made_safe
from veche_ontology.language.values import FALSE, Term, Variable, plain
from veche_ontology.owl.documents import Node, is_blank
from veche_ontology.owl.expressions import ExpressionReader, Unreadable
from veche_ontology.owl.graph import EntityKind, Graph
from veche_ontology.owl.translation import Translation, all_of
from veche_schemas.errors import CannotStart

_IDENTITY = {"swrl:SameIndividualAtom": SAME_AS, "swrl:DifferentIndividualsAtom": DIFFERENT_FROM}


class SavedRules:
    def __init__(self, graph: Graph, read: ExpressionReader, translation: Translation) -> None:
        self._graph = graph
        self._read = read
        self._translation = translation
        self._labels = {node: label for node, predicate, label in graph.annotations if predicate == "rdfs:label"}
        self._variables: dict[Node, Variable] = {}

    def compile(self) -> None:
        rules = [node for node, predicate, kind in self._graph.schema if (predicate, kind) == ("rdf:type", "swrl:Imp")]
        for n, node in enumerate(rules, 1):
            name = plain(self._labels.get(node, "")) or (f"rule {n}" if is_blank(node) else local_name(node))
            if self._graph.value(node, "swrla:isRuleEnabled") == FALSE:
                self._translation.unused.append(f"the rule `{name}`, which is switched off")
                continue
            try:
                self._rule(node, name)
            except Unreadable as reason:
                self._translation.unused.append(f"the rule `{name}`, which uses {reason}")
            except ValueError as error:
                raise CannotStart(f"{self._graph.file_of(node)}: in the rule `{name}`, {error}") from None

    def _rule(self, node: Node, name: str) -> None:
        body, head = (
            self._graph.members(self._graph.value(node, side) or "rdf:nil") for side in ("swrl:body", "swrl:head")
        )
        conclusions = all_of([[Body()], *map(self._conditions, head)])
        if len(conclusions) != 1 or conclusions[0].calls:
            raise Unreadable("a built-in or a union in its head")
        heads = conclusions[0].atoms
        if any(term not in self._variables.values() for term in conclusions[0].variables()):
            raise Unreadable("a restriction in its head")
        for alternative in all_of([[Body()], *map(self._conditions, body)]):
            safe = made_safe(alternative, heads)
            place = self._graph.file_of(node)
            self._translation.rules += [Rule(name, safe, atom, place) for atom in (heads if head else [None])]

    def _conditions(self, atom: Node) -> list[Body]:
        value = self._graph.value
        if name := value(atom, "swrl:builtin"):
            if name not in BUILTINS:
                raise Unreadable(f"the unknown built-in {name}")
            arguments = tuple(map(self._term, self._graph.members(value(atom, "swrl:arguments") or "rdf:nil")))
            check_arguments(BUILTINS[name], arguments)
            return [Body(calls=(Call(BUILTINS[name], arguments),))]
        first = self._term(value(atom, "swrl:argument1"))
        if within := value(atom, "swrl:classPredicate") or value(atom, "swrl:dataRange"):
            if within == THING:
                return [Body(((THING, first, None),))]
            return self._translation.conditions(self._read.expression(self._declared(within)), first)
        second = self._term(value(atom, "swrl:argument2"))
        if identity := _IDENTITY.get(value(atom, "rdf:type") or ""):
            return [Body(((identity, first, second),))]
        return [Body((self._read.link(self._declared(value(atom, "swrl:propertyPredicate"))).atom(first, second),))]

    def _declared(self, node: Node) -> Node:
        if type(node) is str and not is_blank(node) and node not in self._graph.kinds:
            raise ValueError(f"<{node}> is not declared as a class or a property")
        return node

    def _term(self, node: Node) -> Term:
        if node is None:
            raise ValueError("an atom lacks an argument")
        if self._graph.kinds.get(node) is not EntityKind.VARIABLE:
            return self._read.term(node)
        if node not in self._variables:
            # Two namespaces may each have a variable of the same local name.
            name = f"?{local_name(node)}"
            taken = name in self._variables.values()
            self._variables[node] = Variable(f"{name}_{len(self._variables)}" if taken else name)
        return self._variables[node]
