"""Whether facts could break one of the ontology's constraints, told from their predicates alone."""

from collections.abc import Iterable

from veche_ontology.engine.closure import Closure
from veche_ontology.engine.program import Program
from veche_ontology.language.builtin.comparison import DISTINCT
from veche_ontology.language.rules import Body


def may_contradict(program: Program, predicates: Iterable[str]) -> bool:
    """Whether more facts with these predicates could ever make the standing ones inconsistent."""
    return bool(_constraints_on(program, _reached(program, predicates)))


def contradict_only_by_two_values(closure: Closure, predicates: Iterable[str]) -> bool:
    """Whether facts with these predicates agree with the ontology, unless they give some property two values."""
    program, reached = closure.program, _reached(closure.program, predicates)

    def is_only_stated(predicate: str) -> bool:
        bodies = (rule.body for rule, _ in program.concluding.get(predicate, ()))
        may_fire = (all(name in reached or closure.relations[name].facts for name, _, _ in b.atoms) for b in bodies)
        return not (closure.relations[predicate].facts or any(may_fire))

    return all(_forbids_two_values(b) and is_only_stated(b.atoms[0][0]) for b in _constraints_on(program, reached))


def _reached(program: Program, predicates: Iterable[str]) -> set[str]:
    return set().union(*map(program.downstream, predicates))


def _constraints_on(program: Program, reached: set[str]) -> list[Body]:
    constraints = (rule.body for rule in program.rules if not rule.head and not _checks_one_value(rule.body))
    return [body for body in constraints if any(atom[0] in reached for atom in body.patterns())]


def _checks_one_value(body: Body) -> bool:
    """As a datatype range does. No other fact takes part, and a fact is held to its range when it is read."""
    return len(body.patterns()) == 1 and bool(body.calls)


def _forbids_two_values(body: Body) -> bool:
    """As a functional property does."""
    if len(body.atoms) != 2 or body.atoms[0][:2] != body.atoms[1][:2]:
        return False
    values = {atom[2] for atom in body.atoms}
    return any(call.builtin is DISTINCT and set(call.arguments) == values for call in body.calls)
