"""Comparisons and arithmetic as people write them."""

import pytest

from tests.ontology.writing import conclude, ontology, truth, values
from veche_schemas.errors import CannotStart, Invalid

RANGES = ":due rdfs:range xsd:date . :paid rdfs:range xsd:date . :note rdfs:range xsd:string ."
DECLARED = {"classes": "Big Odd", "links": "by", "values": "net gross due paid note count"}
KNOWLEDGE = ontology(RANGES, **DECLARED).knowledge()
DAY, NOON = '"2027-01-31"^^xsd:date', '"2027-01-31T12:00:00Z"^^xsd:dateTime'


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("?a + 0.2", "10.2"),
        ("?a*1.19", "11.9"),
        ("?a-1", "9"),
        ("?a -1", "9"),
        ("?a - -1", "11"),
        ("-?a+1", "-9"),
        ("?a - 3 - 2", "5"),
        ("?a - (3 - 2)", "9"),
        ("2+?a*3", "32"),
        ("2*(?a+3)", "26"),
        ("?a/-(2+2)", "-2.5"),
        ("?a / 3 * 3", "10"),
        ("?a / 3", "3." + "3" * 49),
        ("?a * 1e60 + 1", "1" + "0" * 60 + "1"),
        ("?a # the net\n  + 1", "11"),
        (f"{DAY} + ?a", "2027-02-10"),
        (f'{DAY} + "P1M"', "2027-02-28"),
        (f'{DAY} - "2027-01-01"', "30"),
        (f'{NOON} - "2027-01-31T08:00:00Z"', "PT4H"),
    ],
)
def test_a_formula_gives_its_exact_result_on_either_side(formula, expected):
    for ask in (f"net(t, ?a) ^ ?r = {formula}", f"{formula}=?r, net(t, ?a)"):
        assert values(KNOWLEDGE, ask, "net(t, 10)") == [f"10 {expected}"]


@pytest.mark.parametrize(
    ("comparison", "holds_for"),
    [
        ("?a > 5", "6"),
        ("?a>=5", "5 6"),
        ("?a<5", "4"),
        ("?a ≤ 5", "4 5"),
        ("?a = 5.0", "5"),
        ("?a!=5", "4 6"),
        ("?a<6 ^ ?a>4", "5"),
        ("?a < 6 ^ 2 * ?a > (?a + 4)", "5"),
        ("not ?a > 5", "4 5"),
        ("not(?a > 5)", "4 5"),
        ("not (?a + 1) * 2 > 10", "4"),
        ("?a + 1 = 10 - ?a + 1", "5"),
        ("?t = <http://example.org/test#t4>", "4"),
        ("?t != t-5", "4 6"),
    ],
)
def test_a_comparison_holds_alike_in_a_rule_and_in_an_ask(comparison, holds_for):
    knowledge = ontology(rules=f"net(?t, ?a) ^ {comparison} -> gross(all, ?a)", **DECLARED).knowledge()
    given = "net(t4, 4) net(t-5, 5) net(t6, 6)"
    assert values(knowledge, "gross(all, ?a)", given) == holds_for.split()
    answers = conclude(knowledge, f"net(?t, ?a) ^ {comparison}", given).answers
    assert sorted(answer.bindings["a"] for answer in answers) == holds_for.split()
    assert all(answer.bindings.keys() == {"t", "a"} for answer in answers)


def test_names_with_signs_still_read_as_names_beside_a_comparison():
    rules = "a+b/2: count(?my-ticket, ?n) ^ by(?my-ticket, A-7/2) ^ ?n > 1 -> Big(?my-ticket)\n"
    rules += "<http://example.org/test#Big>(?t) ^ not by(?t, <Müller, Ana>) -> Odd(?t)"
    assert truth(ontology(rules=rules, **DECLARED).knowledge(), "Odd(t)", "count(t, 2) by(t, A-7/2)") == "true"


@pytest.mark.parametrize("differ", ["?a != ?b", "not ?a = ?b"])
def test_two_names_of_one_individual_do_not_differ(differ):
    knowledge = ontology(rules=f"by(?t, ?a) ^ by(?t, ?b) ^ {differ} -> Big(?t)", **DECLARED).knowledge()
    found = [truth(knowledge, "Big(t)", f"by(t, ana) by(t, anna) {more}") for more in ("", "sameAs(ana, anna)")]
    assert found == ["true", "unknown"]


def test_a_proof_shows_the_formula_with_its_values():
    rule = "tax: net(?c, ?n) ^ ?g = (?n - 5) * 1.19 ^ ?g > 100 -> gross(?c, ?g)"
    (answer,) = conclude(ontology(rules=rule, **DECLARED).knowledge(), "gross(c, ?g)", 'net(c, "105")').answers
    assert [step.fact for step in answer.proof[1:]] == ["119 = (105 - 5) * 1.19", "119 > 100", "gross(c, 119)"]


def test_a_general_claim_can_compare():
    knowledge = ontology(rules="net(?t, ?a) ^ ?a > 500 -> Big(?t)", **DECLARED).knowledge()
    assert truth(knowledge, "net(?t, ?a) ^ ?a >= 600 -> Big(?t)") == "true"
    assert truth(knowledge, "net(?t, ?a) -> ?a * 2 < 10", "net(t, 5)") == "false"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("net(?t, ?a) ^ ?b > 5", r"nothing binds \?b in \?b > 5"),
        ("net(?t, ?a) ^ ?a = ?b * 2", r"nothing binds \?b"),
        ("net(?t, ?a) ^ 1 < ?a < 5", "two sides"),
        ("net(?t, ?a) ^ ?a >", "expected a value or a variable, but found `->`"),
        ("net(?t, ?a) ^ (?a + 1 > 2", r"an operator or \)"),
        ("net(?t, ?a) ^ ?a > 1,000", "without a comma"),
        ("net(?t, ?a) ^ ?a > 10%", "needs a value, but 10% is"),
        ("net(?t, ?a) ^ ?a > abs(?a)", "abs cannot stand in a formula"),
        ("due(?t, ?d) ^ ?d > 2027-03-01", "date between quotes"),
        ("due(?t, ?d) ^ ?d * 2 > 1", r"needs a number, but \?d is a date"),
        ("note(?t, ?n) ^ ?n + 1 > 1", r"a number, a date or a duration, but \?n is text"),
        ('net(?t, ?a) ^ ?a + "x" > 1', '"x" is text'),
        ("net(?t, ?a) ^ " + "(" * 60 + "?a" + ")" * 60 + " > 1", "50 deep"),
    ],
)
def test_a_bad_comparison_names_the_rule_and_the_cause(body, message):
    with pytest.raises(CannotStart, match=f"rules.swrl:1:.*`flag`.*{message}"):
        ontology(RANGES, f"flag: {body} -> Big(?t)", **DECLARED)


def test_a_bad_comparison_in_an_ask_is_invalid_at_its_column():
    with pytest.raises(Invalid, match="column 19: expected a value"):
        truth(KNOWLEDGE, "net(t, ?a) ^ ?a + > 2")
