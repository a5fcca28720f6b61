"""Values that cannot be compared or computed with fail the tasks that they concern, and no others."""

import pytest

from tests.ontology.writing import facts, files, ontology, truth, values
from veche_ontology.assessment import OntologyFiles
from veche_schemas.errors import Failure

DECLARED = {"classes": "Loan Over Waived Risky Fine", "links": "to", "values": "used cap share all"}
OVER = "over: Loan(?l) ^ used(?l, ?u) ^ cap(?l, ?c) ^ ?u > ?c ^ not Waived(?l) -> Over(?l)\n"
DOWNSTREAM = """Over(?l) ^ to(?l, ?p) -> Risky(?p)
Loan(?l) ^ to(?l, ?p) ^ not Risky(?p) -> Fine(?l)
"""
BAD = 'Loan(bad) used(bad, 7) cap(bad, "2027-03-01") to(bad, ana)'


def bank(rules=OVER + DOWNSTREAM):
    return ontology(rules=rules, **DECLARED).knowledge()


@pytest.mark.parametrize(
    ("condition", "given", "message"),
    [
        (
            "swrlb:greaterThan(?u, ?c)",
            'used(l, 7) cap(l, "none")',
            r'\(7, "none"\) .*not defined for a number and text',
        ),
        ("not swrlb:lessThan(?u, ?c)", "used(l, true) cap(l, 7)", r"\(true, 7\) .*a boolean and a number"),
        ("?u / ?c > 1", "used(l, 7) cap(l, 0)", "7 / 0 .*divides by zero"),
        ("not swrlb:divide(1, ?u, ?c)", "used(l, 0) cap(l, 0)", "divides by zero"),
        ("swrlb:mod(?r, ?u, ?c) ^ not share(?l, ?r)", "used(l, 1) cap(l, 0) share(l, 3)", "divides by zero"),
        ("swrlb:contains(?u, ?c)", 'used(l, 17) cap(l, "7")', "a number and text"),
        ("swrlb:matches(?u, ?c)", 'used(l, "a") cap(l, "(")', "no result for these values"),
        ("swrlb:date(?d, 2027, ?u, ?c, 0)", "used(l, 2) cap(l, 30)", "no result for these values"),
        ("max(?s : share(?l, ?s)) > ?c", "used(l, 1) cap(l, 1) share(l, true) share(l, 2)", "a boolean and a number"),
        ("count(?s : share(?l, ?s) ^ 1 / ?s > 1) > 1", "used(l, 1) cap(l, 1) share(l, 0)", "divides by zero"),
    ],
)
def test_a_call_without_a_result_fails_the_task_and_names_the_rule_and_the_values(condition, given, message):
    body = f"used(?l, ?u) ^ cap(?l, ?c) ^ {condition}"
    knowledge = bank(f"check: {body} -> Over(?l)")
    with pytest.raises(Failure, match=f"the rule `check` cannot work out .*{message}"):
        knowledge.decide(facts(given), [])
    knowledge.add("m", facts(given))
    for ask, place in (("Over(l)", "the rule `check`"), ("not Over(l)", "the rule `check`"), (body, "an ask")):
        with pytest.raises(Failure, match=f"{place} cannot work out .*memory m") as failure:
            truth(knowledge, ask)
        assert failure.value.memory_ids == ["m"]
    assert truth(knowledge, "Over(other)") == "unknown"


@pytest.mark.parametrize("guard", ["?c != 0", "Loan(?l)", "not Waived(?l)"])
def test_a_guard_prevents_the_error_wherever_it_is_written(guard):
    atoms, given = "used(?l, ?u) ^ cap(?l, ?c)", "used(l, 7) cap(l, 0) Waived(l)"
    for body in (f"{guard} ^ {atoms} ^ ?s = ?u / ?c", f"?s = ?u / ?c ^ {atoms} ^ {guard}"):
        knowledge = bank(f"{body} -> share(?l, ?s)")
        assert [truth(knowledge, ask, given) for ask in ("share(l, ?s)", body)] == ["unknown", "unknown"]


def test_a_sum_over_text_names_the_fact():
    with pytest.raises(Failure, match=r'sum\(\?s : share\(l, \?s\)\) from share\(l, "half"\): .* not defined for text'):
        truth(bank(), "?t = sum(?s : share(l, ?s))", 'share(l, 1) share(l, "half")')


def test_a_conclusion_that_holds_anyway_is_not_in_doubt():
    for given in (f"Over(bad) {BAD}", f"{BAD} Over(bad)"):
        assert truth(bank(), "Risky(ana)", given) == "true"


def test_a_bad_standing_value_fails_the_tasks_that_depend_on_it_however_far_and_no_others():
    knowledge = bank()
    knowledge.add("m", facts(BAD))
    assert truth(knowledge, "Fine(new)", "Loan(new) to(new, ben)") == "true"
    assert truth(knowledge, "Loan(new)", "Loan(new) to(new, ana)") == "true"
    assert truth(knowledge, "Fine(new)", "Loan(new) to(new, ana) Waived(bad)") == "true"
    for ask in ("Fine(new)", "Over(?l)", "?n = count(?l : Over(?l))"):
        with pytest.raises(Failure, match=r'`over` cannot work out 7 > "2027-03-01"\^\^xsd:date'):
            truth(knowledge, ask, "Loan(new) to(new, ana)")
    knowledge.retract("m")
    assert values(knowledge, "Fine(?l)", "Loan(new) to(new, ana)") == ["new"]


def test_a_bad_value_counts_once_its_guard_is_retracted_and_in_a_narrow_scope():
    knowledge = bank(OVER + 'Over(?l) ^ to(?l, ?p) -> violation(?p, "over the cap")')
    assert not knowledge.decide(facts("to(new, ben)"), [], memories={"m": facts(BAD)}).violations
    with pytest.raises(Failure, match="`over`"):
        knowledge.decide(facts("to(new, ana)"), [], memories={"m": facts(BAD)})
    knowledge.add_all([("guard", facts("Waived(bad)")), ("m", facts(BAD))])
    assert not knowledge.decide(facts("to(new, ana)"), []).violations
    knowledge.retract("guard")
    with pytest.raises(Failure, match="`over`"):
        knowledge.decide(facts("to(new, ana)"), [])


def test_the_error_shows_no_hidden_value():
    knowledge = bank()
    knowledge.add("secret", facts('cap(l, "2027-03-01")'))
    with pytest.raises(Failure, match=r"\?u > \?c from .*above this clearance") as failure:
        truth(knowledge, "Over(l)", "Loan(l) used(l, 7)", hidden={"secret"})
    assert ("2027" in str(failure.value), failure.value.memory_ids) == (False, ["secret"])


def test_files_with_such_a_value_are_not_called_consistent():
    loaded = OntologyFiles(files(':l a :Loan ; :used 7 ; :cap "none" .', OVER, **DECLARED))
    for question in (loaded.assess, lambda: loaded.conclude("Over(l)")):
        with pytest.raises(Failure, match='`over` cannot work out 7 > "none"'):
            question()
    assert loaded.conclude("Loan(l)").answers
