"""Rules as the engine runs them. Axioms, SWRL and asks all end up in this form."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from veche_ontology.language.builtin.definition import Builtin
from veche_ontology.language.values import Term, Variable, written
from veche_schemas.v1.rules_pb2 import Origin

SAME_AS = "sameAs"
DIFFERENT_FROM = "differentFrom"
VIOLATION = "violation"
THING = "owl:Thing"
NOTHING = "owl:Nothing"
CLASH = "a contradiction"
"""The predicate of what a rule without a head derives. Its subject is the derivation, so each clash is one fact."""

Triple: TypeAlias = tuple[str, Any, Any]
"""Predicate, subject and object. With variables among its terms it is called an atom."""
Binding: TypeAlias = dict[Term, Term]


class Call(NamedTuple):
    builtin: Builtin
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
        return f"{self.builtin.name}({', '.join(map(written, self.arguments))})"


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

    def __str__(self) -> str:
        parts = [*map(statement, self.atoms), *map(str, self.calls), *(f"not {statement(a)}" for a in self.absent)]
        return " ^ ".join(parts)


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
    return f"{predicate}({written(subject)})" if value is None else f"{predicate}({written(subject)}, {written(value)})"


def made_safe(body: Body, heads: Sequence[Sequence[Term]] = ()) -> Body:
    """The body with each call set to run in the direction that its variables allow.

    Raises ValueError when some variable could never get a value.
    """
    bound = set(variables(body.atoms))
    waiting, calls = list(body.calls), []
    while waiting:
        call, runnable = _next_call(waiting, bound)
        waiting.remove(call)
        calls.append(runnable)
        bound.update(variables([call.arguments]))
    _check_absent(body.absent, bound)
    for variable in variables(heads):
        if variable not in bound:
            raise ValueError(f"{variable} follows -> but no atom before -> binds it, so the rule is unsafe")
    return Body(body.atoms, body.absent, tuple(calls))


def _check_absent(absent: Sequence[Triple], bound: set[Term]) -> None:
    """A variable that only a `not` has means "anything". Refuses the uses that look like a slip instead."""
    places: dict[Term, int] = {}
    for atom in absent:
        for place, variable in enumerate(atom[1:]):
            if type(variable) is not Variable or variable in bound or variable == "?any":
                continue
            misspelt = difflib.get_close_matches(variable.lower(), [str(name).lower() for name in bound], cutoff=0.8)
            anchored = any(type(term) is not Variable or term in bound for term in atom[1:] if term is not None)
            if atom[2] is None or places.setdefault(variable, place) != place or (misspelt and not anchored):
                raise ValueError(
                    f"nothing binds {variable} in `not {statement(atom)}`: "
                    "add an atom without `not` that does, or write ?any for anything at all"
                )
        if atom[1] == atom[2] == "?any":
            raise ValueError(f"give the two places of `not {statement(atom)}` different variables")


def _next_call(waiting: list[Call], bound: set[Term]) -> tuple[Call, Call]:
    forwards = [(call, call) for call in waiting]
    backwards = [(call, Call(call.builtin.inverse, call.arguments)) for call in waiting if call.builtin.inverse]
    for call, runnable in forwards + backwards:
        if bound.issuperset(variables([runnable.inputs])):
            return call, runnable
    unbound = next(variable for variable in variables([waiting[0].inputs]) if variable not in bound)
    raise ValueError(f"nothing binds {unbound} in {waiting[0]}: add an atom that does")
