"""An aggregate's result as a step of a proof, whose premises are all the facts that went in."""

from itertools import chain

from veche_ontology.engine.groupings import group_key, group_values
from veche_ontology.engine.matching import Matcher, Undecided
from veche_ontology.language.rules import Aggregate, Binding, Body, Derivation, Rule, Triple
from veche_ontology.language.values import Variable, plain

_UNTOLD = Variable("?result")


def itemised(matcher: Matcher, aggregate: Aggregate, result: Triple) -> Derivation:
    """A derivation by a rule that has the aggregate's body once for each member, in the order of their values."""
    group = aggregate.group(group_values(aggregate, result[1]))
    members = [match for match in matcher.outcomes(aggregate.counted, group) if type(match) is not Undecided]
    members.sort(key=lambda member: [plain(member[variable]) for variable in aggregate.own])
    atoms, absent, calls = aggregate.body
    repeated = Body(atoms * len(members), absent * len(members), calls * len(members))
    matched = [aggregate.body.grounded(member) for member in members]
    return (
        Rule(aggregate.name, repeated, None, aggregate=aggregate),
        *chain.from_iterable(each.atoms for each in matched),
        *chain.from_iterable(each.absent for each in matched),
        *(call.arguments for each in matched for call in each.calls),
    )


def itemised_in(matcher: Matcher, body: Body, match: Binding) -> dict[Triple, Derivation]:
    """For an ask, whose aggregates are worked out on the spot: a fact for each result, with its derivation."""
    results = {}
    for n, call in enumerate(body.calls):
        if isinstance(call.builtin, Aggregate) and Variable not in map(type, terms := call.grounded(match).arguments):
            result, *group = terms
            fact = (f"result of call {n}", group_key(group), result)
            results[fact] = itemised(matcher, call.builtin, fact)
    return results


def equation(aggregate: Aggregate, result: Triple, *, masked: bool) -> str:
    """Such as `155 = sum(?a : line(c1, ?l) ^ amount(?l, ?a))`. Beside a secret it keeps its variables."""
    terms = (_UNTOLD, *aggregate.shared) if masked else (result[2], *group_values(aggregate, result[1]))
    return aggregate.applied_to(terms)
