"""A value of the wrong kind never makes a rule fail in silence."""

import pytest

from tests.ontology.writing import ontology, truth
from veche_schemas.errors import CannotStart, Invalid

RANGES = ":due rdfs:range xsd:date . :amount rdfs:range xsd:decimal . :status rdfs:range xsd:string ."


def team(body):
    rule = f"flag: {body} -> Flagged(?t)"
    return ontology(RANGES, rule, classes="Flagged", links="by", values="due amount status loose").knowledge()


@pytest.mark.parametrize(
    ("body", "within", "beyond"),
    [
        ('due(?t, ?d) ^ swrlb:lessThan(?d, "2027-03-01")', 'due(t, "2027-02-28")', 'due(t, "2027-03-01")'),
        ('amount(?t, ?a) ^ swrlb:greaterThan(?a, "1000")', "amount(t, 1001)", "amount(t, 999)"),
        ('amount(?t, ?a) ^ not swrlb:equal("5", ?a)', "amount(t, 6)", "amount(t, 5)"),
        (
            'loose(?t, ?d) ^ swrlb:addDayTimeDurationToDate(?e, ?d, "P30D") ^ swrlb:lessThan(?e, "2027-03-01")',
            'loose(t, "2027-01-29")',
            'loose(t, "2027-01-30")',
        ),
        (
            'loose(?t, ?d) ^ swrlb:subtractDates(?e, ?d, ?d) ^ swrlb:lessThan(?d, "2027-03-01T12:00:00"^^xsd:dateTime)',
            'loose(t, "2027-03-01T12:30:00+01:00")',
            'loose(t, "2027-03-01T12:30:00")',
        ),
        ("loose(?t, ?a) ^ swrlb:multiply(?b, ?a, 2) ^ swrlb:greaterThan(?b, 10)", 'loose(t, "6")', 'loose(t, "5")'),
        ("by(?t, ?a), by(?t, ?b), DifferentFrom (?a, ?b)", "by(t, a) by(t, b) differentFrom(a, b)", "by(t, a)"),
        ("by(?t, ?a) ^ swrlb:notEqual(?a, ana)", "by(t, ben)", "by(t, ana)"),
    ],
)
def test_an_operand_is_read_as_what_its_built_in_needs(body, within, beyond):
    knowledge = team(body)
    assert [truth(knowledge, "Flagged(t)", given) for given in (within, beyond)] == ["true", "unknown"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("status(?t, ?s) ^ swrlb:equal(?s, open)", "rules.swrl:1: in the rule `flag`.* needs text, but open is"),
        ("status(?t, ?s) ^ swrlb:equal(?s, 'open')", "1:40: .*single quote"),
        ("by(?t, \u2018ana\u2019)", "1:14: .*curly quote"),
        ("due(?t, ?d) ^ swrlb:lessThan(?d, 2027-03-01)", "needs a date or a time.*between quotes"),
        ('due(?t, ?d) ^ swrlb:lessThan(?d, "1/3/27")', "not a valid date"),
        ("loose(?t, ?a) ^ swrlb:greaterThan(?a, $1000)", "needs a value"),
        ("due(?t, ?d) ^ swrlb:subtractDates(?e, ?d, ?d) ^ swrlb:greaterThan(?e, 30)", "needs a duration, but 30"),
        ("status(?t, ?s) ^ swrlb:add(?n, ?s, 1)", r"needs a number, but \?s is text"),
        ('by(?t, ?a) ^ swrlb:equal(?a, "ana")', "needs the name of an individual"),
    ],
)
def test_a_call_that_could_never_hold_is_refused(body, message):
    with pytest.raises(CannotStart, match=message):
        team(body)


def test_asks_and_claims_are_read_as_rules_are():
    knowledge, given = team("by(?t, ana)"), 'due(t, "2027-02-28")'
    assert truth(knowledge, 'due(t, ?d) ^ swrlb:lessThan(?d, "2027-03-01")', given) == "true"
    assert truth(knowledge, 'due(?t, ?d) -> swrlb:lessThan(?d, "2027-03-01")', given) == "unknown"
    assert truth(knowledge, 'due(?t, ?d) -> swrlb:lessThan(?d, "2027-02-01")', given) == "false"
    with pytest.raises(Invalid, match="needs text"):
        truth(knowledge, "status(?t, ?s) ^ swrlb:equal(?s, open)")
