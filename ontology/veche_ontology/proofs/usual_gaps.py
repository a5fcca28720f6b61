"""The gaps of a probe about an individual of whom nothing that bears on it is known, worked out once.

Most tasks leave some output field empty in this way, and the search costs more than their decision.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from veche_ontology.engine.closure import Closure
from veche_ontology.engine.program import Program
from veche_ontology.language.rules import Body, Triple, ground
from veche_ontology.language.values import Term, written
from veche_ontology.proofs.explanation import Explainer
from veche_ontology.proofs.gaps import Gaps

_NOBODY = "<<\0>>"  # No fact can name it.


class _Search(NamedTuple):
    gaps: list[list[str]]
    unmatched: list[Triple]
    named: set[Term | None]  # The rules may treat these unlike any other individual.


_SEARCHES: WeakKeyDictionary[Program, dict[str, _Search | None]] = WeakKeyDictionary()


def probe_gaps(text: str, probe: Body, closure: Closure, explainer: Explainer) -> list[list[str]]:
    """The same as `Gaps.of`. `text` is the team's own spelling of the probe, so there are few of them."""
    is_one_atom = len(probe.atoms) == 1 and not (probe.absent or probe.calls)
    if is_one_atom and text.count("?task") == 1 and "(?task" in text and probe.atoms[0][1] != probe.atoms[0][2]:
        individual = probe.atoms[0][1]
        searches = _SEARCHES.setdefault(closure.program, {})
        if text not in searches:
            searches[text] = _search_for_nobody(probe.grounded({individual: _NOBODY}), closure.program)
        if (search := searches.get(text)) and individual not in search.named:
            looked_for = (ground(atom, {_NOBODY: individual}) for atom in search.unmatched)
            if not any(map(closure.relations.any_match, looked_for)):
                name = written(individual)
                return [[fact.replace(written(_NOBODY), name) for fact in gap] for gap in search.gaps]
    return Gaps(closure, explainer).of(probe)


def _search_for_nobody(probe: Body, program: Program) -> _Search | None:
    """Over no facts at all. None if it met a built-in or an aggregate, whose result no lookup would confirm."""
    nothing = Closure(program)
    search = Gaps(nothing, Explainer(nothing))
    gaps = search.of(probe)
    named = {term for rule in program.rules for atom in (*rule.body.patterns(), rule.head) if atom for term in atom}
    return None if search.has_computed else _Search(gaps, search.looked_for, named)
