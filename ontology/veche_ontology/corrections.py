"""Which earlier facts give way when a later task corrects a value."""

from collections.abc import Sequence

from veche_ontology.engine.closure import Closure
from veche_ontology.language.limits import TASK_LIMITS, LimitReached
from veche_ontology.language.rules import CLASH, Derivation, Given, Triple, premises
from veche_schemas.v1.rules_pb2 import ORIGIN_TASK


def corrected(earlier: Sequence[Triple], later: Sequence[Triple], shared: Closure) -> set[Triple]:
    """Those for which `later` has another value where only one is allowed, by the property or by the subject's class.

    `shared` is the ontology's own closure, and is left as it is.
    """
    closure, old, new = Closure(shared.program, shared), set(earlier), set(later)
    closure.meter.start(TASK_LIMITS)
    start = closure.mark()
    try:
        closure.give([*later, *earlier], Given(ORIGIN_TASK))
        closure.settle()
    except LimitReached:
        pass  # What is known by now may be enough. If not, deciding the task meets the limit too, and reports it.
    pairs = (_two_values(how, closure) for _, how, _ in closure.new_since(start, CLASH) if how[0].merges)
    return {fact for pair in pairs if pair & new for fact in pair - new if fact in old}


def _two_values(clash: Derivation, closure: Closure) -> set[Triple]:
    """The two facts as they were stated, which may be as an inverse or a sub-property."""
    body, found = clash[0].body, set()
    for value in body.absent[-1][1:]:
        fact = next(fact for atom, fact in zip(body.atoms, premises(clash), strict=True) if value in atom[1:])
        while (reason := closure.relations.reason(fact)) and not isinstance(reason, Given) and reason[0].restates:
            fact = reason[1]
        found.add(fact)
    return found
