"""A task cannot draw a hidden fact out through the axioms."""

import pytest

from tests.ontology.writing import facts, ontology, truth, values
from veche_schemas.errors import Failure

AXIOMS = """
:partOf a owl:TransitiveProperty . :doctor a owl:FunctionalProperty . :salary a owl:FunctionalProperty .
:badge a owl:InverseFunctionalProperty . :Doctor rdfs:subClassOf :Person ; owl:disjointWith :Robot .
"""
HIDDEN = {"hidden": {"secret"}}


@pytest.fixture
def clinic():
    rules = 'Doctor(?d) ^ Late(?d) -> violation(?d, "late")'
    declared = {"classes": "Doctor Person Robot Late", "links": "partOf doctor badge", "values": "salary"}
    knowledge = ontology(AXIOMS, rules, **declared).knowledge()
    knowledge.add("open", facts("Doctor(zed)"))
    knowledge.add("secret", facts("partOf(ana, zed) doctor(ana, zed) salary(ana, 777) sameAs(bob, zed) badge(zed, b1)"))
    return knowledge


@pytest.mark.parametrize(
    ("ask", "given"),
    [
        ("partOf(x, ?y)", "partOf(x, ana)"),
        ("Late(?x)", "Late(bob)"),
        ("sameAs(x, ?y)", "badge(x, b1)"),
        ("doctor(ana, ?d) -> Doctor(?d)", ""),
        ("doctor(ana, ?d) -> Person(?d)", ""),
    ],
)
def test_no_answer_or_proof_names_what_a_hidden_fact_links_to(clinic, ask, given):
    assert "zed" in str(clinic.decide(facts(given), [ask]).conclusions)
    assert "zed" not in str(clinic.decide(facts(given), [ask], **HIDDEN).conclusions)


def test_claims_cannot_narrow_down_a_hidden_value(clinic):
    claims = [f"salary(ana, ?s) ^ swrlb:greaterThan(?s, {guess}) -> Robot(x)" for guess in (700, 800)]
    assert [truth(clinic, claim) for claim in claims] == ["unknown", "true"]
    assert [truth(clinic, claim, **HIDDEN) for claim in claims] == ["unknown", "unknown"]


def test_a_clash_does_not_list_what_only_a_hidden_fact_makes_relevant(clinic):
    with pytest.raises(Failure, match="above this clearance") as failure:
        clinic.decide(facts("Robot(bob)"), [], **HIDDEN)
    assert "zed" not in str(failure.value)


def test_a_violation_is_reported_across_a_hidden_identity(clinic):
    assert "bob" in [violation.subject for violation in clinic.decide(facts("Late(bob)"), [], **HIDDEN).violations]


def test_visible_links_are_still_followed(clinic):
    assert values(clinic, "partOf(x, ?y)", "partOf(x, y) partOf(y, ana)", **HIDDEN) == ["ana", "y"]
