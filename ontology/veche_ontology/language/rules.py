"""Rules as the engine runs them. Axioms, SWRL and asks all end up in this form."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from veche_ontology.language.builtin.definition import FIRST, REST, Builtin
from veche_ontology.language.values import Term, Variable, is_intermediate, written
from veche_schemas.v1.rules_pb2 import Origin

SAME_AS = "sameAs"
DIFFERENT_FROM = "differentFrom"
VIOLATION = "violation"
ESCALATE = "escalate"
THING = "owl:Thing"
NOTHING = "owl:Nothing"
AS_CLASS = " (class)"
"""Ends the name of a class that is called the same as a property, which OWL 2 allows."""
ALIAS = "a second name"
"""The class of each individual that is the same as one whose name sorts earlier."""
CLASH = "a contradiction"
"""The predicate of what a rule without a head derives. Its subject is the derivation, so each clash is one fact."""

Triple: TypeAlias = tuple[str, Any, Any]
"""Predicate, subject and object. With variables among its terms it is called an atom."""
Binding: TypeAlias = dict[Term, Term]


class Call(NamedTuple):
    builtin: "Builtin | Aggregate"
    arguments: tuple[Term, ...]

    @property
    def inputs(self) -> tuple[Term, ...]:
        return self.arguments[self.builtin.inputs]

    @property
    def outputs(self) -> tuple[Term, ...]:
        return self.arguments[self.builtin.outputs]

    def grounded(self, binding: Binding) -> "Call":
        return Call(self.builtin, tuple([binding.get(term, term) for term in self.arguments]))

    def __str__(self) -> str:
        return self.builtin.applied_to(self.arguments)


class Body(NamedTuple):
    atoms: tuple[Triple, ...] = ()
    absent: tuple[Triple, ...] = ()
    """The atoms under `not`. A variable that nothing else binds stands for anything."""
    calls: tuple[Call, ...] = ()

    def joined(self, other: "Body") -> "Body":
        return Body(self.atoms + other.atoms, self.absent + other.absent, self.calls + other.calls)

    def variables(self) -> list[Term]:
        """Those that a match binds, in order of appearance."""
        return variables([*(atom[1:] for atom in self.atoms), *(call.arguments for call in self.calls)])

    def grounded(self, binding: Binding) -> "Body":
        return Body(
            tuple([ground(atom, binding) for atom in self.atoms]),
            tuple([ground(atom, binding) for atom in self.absent]),
            tuple([call.grounded(binding) for call in self.calls]),
        )

    def aggregates(self) -> list["Aggregate"]:
        return [call.builtin for call in self.calls if isinstance(call.builtin, Aggregate)]

    def patterns(self) -> tuple[Triple, ...]:
        """Every atom that it looks for, also under `not` and inside aggregates."""
        found = self.atoms + self.absent
        for call in self.calls:
            if isinstance(call.builtin, Aggregate):
                found += call.builtin.body.patterns()
        return found

    def __str__(self) -> str:
        parts = [*map(statement, self.atoms), *map(str, self.calls), *(f"not {statement(a)}" for a in self.absent)]
        return " ^ ".join(parts)


@dataclass(frozen=True, eq=False)
class Aggregate:
    """Stands in a Call whose arguments are the result and then a term for each shared variable."""

    name: str
    """"sum", "count", "min", "max" or "avg"."""
    target: Term
    body: Body
    shared: tuple[Term, ...] = ()
    """The body's variables that get their values outside it. Each choice of values is one group."""

    inputs, outputs, inverse = REST, FIRST, None

    @property
    def kinds(self) -> tuple[str, ...]:
        return ("" if self.name in ("min", "max") else "decimal", "")

    @cached_property
    def own(self) -> list[Term]:
        """The variables that it ranges over."""
        return [variable for variable in self.body.variables() if variable not in self.shared]

    @cached_property
    def counted(self) -> Body:
        """The body, such that an individual with several names matches under one of them."""
        named = variables(self.body.atoms)
        return self.body.joined(Body(absent=tuple((ALIAS, name, None) for name in self.own if name in named)))

    def group(self, values: Sequence[Term]) -> Binding:
        return dict(zip(self.shared, values, strict=True))

    def applied_to(self, arguments: Sequence[Term]) -> str:
        group = self.group(arguments[REST])
        body, target = self.body.grounded(group), written(group.get(self.target, self.target))
        if is_intermediate(self.target):
            (formula,) = (call for call in body.calls if self.target in call.outputs)
            body = body._replace(calls=tuple(call for call in body.calls if call is not formula))
            target = str(formula).partition(" = ")[2]
        return f"{written(arguments[0])} = {self.name}({target} : {body})"


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    body: Body
    head: Triple | None
    """None when the body must never hold."""
    place: str = ""
    """Where the team wrote it. Empty for what an axiom compiles to."""
    restates: bool = False
    """The head says what the first atom says, in other words, so it is as secret as that atom."""
    links: bool = False
    """The head and the other atoms would let a reader work out any one atom, so it is as secret as each."""
    merges: bool = False
    """The clash of a functional property's two values, which OWL resolves by making them the same individual."""
    aggregate: Aggregate | None = None
    """It concludes this aggregate's result for one group, as a fact that only the engine and proofs see."""


class Given(NamedTuple):
    origin: Origin.ValueType
    memory_id: str = ""


Derivation: TypeAlias = tuple[Any, ...]
"""A rule, then what matched its atoms, then its absent atoms as they were checked, then each call's arguments."""
Reason: TypeAlias = Given | Derivation


def premises(derivation: Derivation) -> tuple[Triple, ...]:
    return derivation[1 : 1 + len(derivation[0].body.atoms)]


def absences(derivation: Derivation) -> tuple[Triple, ...]:
    body = derivation[0].body
    return derivation[1 + len(body.atoms) : 1 + len(body.atoms) + len(body.absent)]


def derive(rule: Rule, binding: Binding) -> tuple[Triple, Derivation]:
    """The fact that a match of the rule's body yields, and how."""
    body = rule.body
    derivation = (
        rule,
        *[ground(atom, binding) for atom in body.atoms + body.absent],
        *[call.grounded(binding).arguments for call in body.calls],
    )
    return (ground(rule.head, binding) if rule.head else (CLASH, derivation, None)), derivation


def ground(atom: Triple, binding: Binding) -> Triple:
    predicate, subject, value = atom
    return predicate, binding.get(subject, subject), binding.get(value, value)


def unify(terms: Sequence[Term], values: Sequence[Term], binding: Binding) -> Binding | None:
    """The binding, extended so that the terms are the values."""
    extended = dict(binding)
    for term, value in zip(terms, values, strict=True):
        if (extended.setdefault(term, value) if type(term) is Variable else term) != value:
            return None
    return extended


def variables(rows: Iterable[Sequence[Term]]) -> list[Term]:
    return list({term: None for row in rows for term in row if type(term) is Variable})


def statement(triple: Triple) -> str:
    predicate, subject, value = triple
    if predicate is CLASH:
        return CLASH
    if value is None:
        return f"{predicate.removesuffix(AS_CLASS)}({written(subject)})"
    return f"{predicate}({written(subject)}, {written(value)})"
