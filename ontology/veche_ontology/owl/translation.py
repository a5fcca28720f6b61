"""Turns class expressions into rules: what makes one true of a term, and what follows when it is."""

import itertools
import math
from dataclasses import dataclass, field
from typing import NamedTuple

from veche_ontology.language.builtin.comparison import DISTINCT, EQUAL
from veche_ontology.language.builtin.definition import check, negation
from veche_ontology.language.rules import NOTHING, SAME_AS, THING, Body, Call, Rule, Triple, variables
from veche_ontology.language.safety import made_safe
from veche_ontology.language.values import Term, Variable
from veche_ontology.owl.expressions import Compound, Expression, Link, OneOf, Restriction, Unreadable, Values
from veche_ontology.owl.groups import LargeGroup

_MAX_ALTERNATIVES = 4096


class UntranslatedPart(NamedTuple):
    """Whenever `body` holds, `term` is in `expression`, which no rule can say."""

    axiom: str
    body: Body
    term: Term
    expression: Expression


@dataclass
class Translation:
    rules: list[Rule] = field(default_factory=list)
    facts: list[Triple] = field(default_factory=list)
    untranslated: list[UntranslatedPart] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    """Axioms of which some part could not be translated at all."""
    irregular: list[tuple[Triple, str]] = field(default_factory=list)
    """Statements that were left out, each with the reason."""
    large_groups: list[LargeGroup] = field(default_factory=list)
    _variables: int = 0

    def variable(self) -> Variable:
        self._variables += 1
        return Variable(f"?_{self._variables}")

    def rule(
        self,
        axiom: str,
        body: Body,
        head: Triple | None,
        *,
        restates: bool = False,
        links: bool = False,
        merges: bool = False,
    ) -> None:
        if head and not any(body):
            self.facts.append(head)
        elif head not in body.atoms:
            self.rules.append(Rule(axiom, closed(body, head), head, restates=restates, links=links, merges=merges))

    def subclass(self, axiom: str, sub: Expression, sup: Expression, *, restates: bool = False) -> None:
        term = Variable("?x")
        try:
            for body in self.conditions(sub, term):
                if restates and isinstance(sub, str) and isinstance(sup, str) and sup not in (THING, NOTHING):
                    self.rule(axiom, body, (sup, term, None), restates=True)
                else:
                    self.conclude(axiom, body, term, sup)
        except Unreadable:
            self.unused.append(axiom)

    def conditions(self, expression: Expression, term: Term) -> list[Body]:
        """Each of these bodies puts the term in the expression. Raises Unreadable outside OWL 2 RL."""
        match expression:
            case str():
                return [Body()] if expression == THING else [Body(((expression, term, None),))]
            case Values(name, holds):
                return [Body(calls=(Call(check(name, holds, 1), (term,)),))]
            case OneOf(members):
                return [Body(calls=(Call(EQUAL, (term, member)),)) for member in members]
            case Compound("and", parts):
                return all_of([self.conditions(part, term) for part in parts])
            case Compound("or", parts):
                return [body for part in parts for body in self.conditions(part, term)]
            case Compound("not", (Values(name, holds),)):
                return [Body(calls=(Call(negation(check(name, holds, 1)), (term,)),))]
            case Restriction():
                return self._restricted(expression, term)
        raise Unreadable(str(expression))

    def conclude(self, axiom: str, body: Body, term: Term, expression: Expression) -> None:
        """Adds the rules by which the body puts the term in the expression."""
        match expression:
            case str() if expression != THING:
                self.rule(axiom, body, None if expression == NOTHING else (expression, term, None))
            case str() | Restriction(_, "min", _, 0):
                pass
            case Compound("and", parts) | Compound("or", (_,) as parts):
                for part in parts:
                    self.conclude(axiom, body, term, part)
            case Restriction():
                self._restrict(axiom, body, term, expression)
            case OneOf((str() as member,)):
                self.rule(axiom, body, (SAME_AS, term, member), links=True)
            case _ if values := _as_values(expression):
                self.conclude_none(axiom, body, term, Compound("not", (values,)))
            case Compound("not", (other,)):
                self.conclude_none(axiom, body, term, other)
            case _:
                self.untranslated.append(UntranslatedPart(axiom, body, term, expression))

    def conclude_none(self, axiom: str, body: Body, term: Term, expression: Expression) -> None:
        try:
            for condition in self.conditions(expression, term):
                self.rule(axiom, body.joined(condition), None)
        except Unreadable:
            self.unused.append(axiom)

    def _restrict(self, axiom: str, body: Body, term: Term, restriction: Restriction) -> None:
        link, filler, other = restriction.link, restriction.filler, self.variable()
        match restriction.operator, restriction.count, filler:
            case "only", _, _:
                self.conclude(axiom, body.joined(Body((link.atom(term, other),))), other, filler)
            case "value" | "some", _, OneOf((member,)):
                self.rule(axiom, body, link.atom(term, member))
            case "Self", _, _:
                self.rule(axiom, body, link.atom(term, term))
            case "max" | "exactly", 0, _:
                self.conclude_none(axiom, body, term, Restriction(link, "some", filler))
            case "max", 1, _:
                second = self.variable()
                two = Body(absent=((SAME_AS, other, second),), calls=(Call(DISTINCT, (other, second)),))
                ways = [
                    [body],
                    self._linked(term, link, other, filler),
                    self._linked(term, link, second, filler),
                    [two],
                ]
                for both in all_of(ways):
                    self.rule(axiom, both, None, merges=True)
            case "exactly", 1, _:
                for operator in ("min", "max"):
                    self._restrict(axiom, body, term, Restriction(link, operator, filler, 1))
            case _:
                self.untranslated.append(UntranslatedPart(axiom, body, term, restriction))

    def _restricted(self, restriction: Restriction, term: Term) -> list[Body]:
        match restriction:
            case Restriction(link, "Self"):
                return [Body((link.atom(term, term),))]
            case Restriction(link, "value", OneOf((member,))):
                return [Body((link.atom(term, member),))]
            case Restriction(_, "min", _, 0):
                return [Body()]
            case Restriction(link, "some", filler) | Restriction(link, "min", filler, 1):
                return self._linked(term, link, self.variable(), filler)
        raise Unreadable(str(restriction))

    def _linked(self, term: Term, link: Link, other: Term, filler: Expression) -> list[Body]:
        return all_of([[Body((link.atom(term, other),))], self.conditions(filler, other)])


def all_of(choices: list[list[Body]]) -> list[Body]:
    if math.prod(map(len, choices)) > _MAX_ALTERNATIVES:
        raise Unreadable(f"more than {_MAX_ALTERNATIVES} alternatives")
    return [
        Body(*(tuple(itertools.chain(*parts)) for parts in zip(*bodies, strict=True)))
        for bodies in itertools.product(*choices)
    ]


def closed(body: Body, head: Triple | None) -> Body:
    """A variable that nothing else binds ranges over every individual."""
    bound = body.variables()
    things = tuple((THING, variable, None) for variable in variables([head or ()]) if variable not in bound)
    try:
        return made_safe(Body(things).joined(body))
    except ValueError as error:
        raise Unreadable(str(error)) from None


def _as_values(expression: Expression) -> Values | None:
    """The expression as one test, if it is a data range."""
    match expression:
        case Values():
            return expression
        case OneOf(members) if not any(isinstance(member, str) for member in members):
            return Values(str(expression), frozenset(members).__contains__)
        case Compound("or", parts) if len(tests := list(filter(None, map(_as_values, parts)))) == len(parts):
            return Values(str(expression), lambda term: any(test.holds(term) for test in tests))
    return None
