"""Checks that every variable of a rule or an ask can get a value."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import replace

from veche_ontology.language.rules import THING, Aggregate, Body, Call, Triple, statement, variables
from veche_ontology.language.values import Term, Variable


def made_safe(body: Body, heads: Sequence[Sequence[Term]] = (), given: Iterable[Term] = ()) -> Body:
    """The body with each call set to run in the direction that its variables allow.

    `given` have their values from elsewhere. Raises ValueError when some other variable could never get one.
    """
    bound = {*given, *variables(body.atoms)}
    waiting, calls = list(body.calls), []
    while waiting:
        call, runnable = _next_call(waiting, bound)
        waiting.remove(call)
        calls.append(runnable)
        bound.update(variables([call.arguments]))
    _check_absent(body.absent, bound)
    for variable in variables(heads):
        if variable not in bound:
            inside = any(variable in aggregate.own for aggregate in body.aggregates())
            atom = "no atom outside the aggregate" if inside else "no atom before ->"
            raise ValueError(f"{variable} follows -> but {atom} binds it, so the rule is unsafe")
    return Body(body.atoms, body.absent, tuple(calls))


def with_shared_variables(body: Body, given: Iterable[Term]) -> Body:
    """Ties each aggregate to the variables that it shares with the rest of the body. Raises ValueError."""
    rows = [*body.atoms, *body.absent, *(call.arguments for call in body.calls)]
    outside = {*given, *variables(rows)} - {"?any"}
    return body._replace(calls=tuple(_sharing(call, outside) for call in body.calls))


def _sharing(call: Call, outside: set[Term]) -> Call:
    if not isinstance(aggregate := call.builtin, Aggregate):
        return call
    inner, target = aggregate.body, aggregate.target
    if any(atom[0] == THING for atom in inner.patterns()):
        raise ValueError(f"owl:Thing cannot list every individual for {aggregate.name}: name a class")
    used = variables([inner.variables(), *inner.absent, [target]])
    shared = tuple(variable for variable in used if variable in outside)
    if call.arguments[0] in shared:
        raise ValueError(f"{call.arguments[0]} is the result of {aggregate.name}, so it cannot also stand inside it")
    inner = made_safe(inner, given=shared)
    if type(target) is Variable and target not in (*shared, *inner.variables()):
        raise ValueError(f"nothing binds {target} in {aggregate.name}: add an atom after the colon that does")
    return Call(replace(aggregate, body=inner, shared=shared), (*call.arguments, *shared))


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
