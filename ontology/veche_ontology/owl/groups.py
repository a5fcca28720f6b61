"""An AllDifferent with too many members to hold a differentFrom for each pair. Rules get the pairs that they need."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from veche_ontology.language.builtin.comparison import DISTINCT
from veche_ontology.language.operands import scopes
from veche_ontology.language.rules import DIFFERENT_FROM, SAME_AS, Body, Call, Rule, Triple
from veche_ontology.language.values import Term, Variable

_X, _Y, _FIRST, _SECOND = map(Variable, ("?x", "?y", "?first place", "?second place"))


class LargeGroup(NamedTuple):
    axiom: str
    place: str
    """The predicate that gives each member its place in the list."""

    def facts(self, members: Sequence[Term]) -> list[Triple]:
        return [(self.place, member, n) for n, member in enumerate(members, 1)]

    def rules(self, others: Sequence[Rule]) -> Iterator[Rule]:
        """Those that enforce it, and for each differentFrom in the others, one that concludes it where it is tested."""
        same = Body(((SAME_AS, _X, _Y),))
        yield Rule(self.axiom, same.joined(self._apart(_X, _Y)), None)
        yield Rule("sameAs", same.joined(Body(((self.place, _X, _FIRST),))), (self.place, _Y, _FIRST), links=True)
        for body in (body for rule in others if rule.place for body in scopes(rule.body)):
            context = Body(tuple(atom for atom in body.atoms if atom[0] != DIFFERENT_FROM))
            for atom in body.atoms + body.absent:
                if atom[0] == DIFFERENT_FROM:
                    yield Rule(self.axiom, context.joined(self._apart(atom[1], atom[2])), atom)

    def _apart(self, one: Term, other: Term) -> Body:
        places = (self.place, one, _FIRST), (self.place, other, _SECOND)
        return Body(places, calls=(Call(DISTINCT, (_FIRST, _SECOND)),))
