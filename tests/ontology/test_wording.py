import pytest

from tests.ontology.writing import facts, ontology

LABELS = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:Vip rdfs:label "VIP customer"@en , "Stammkunde"@de ; skos:altLabel "regular" ; owl:disjointWith :Banned .
:sum rdfs:label "amount due" ."""
RULES = """top: Vip(?c) ^ raisedBy(?t, ?c) ^ VeryUrgent(?t) -> priority(?t, "highest")
Banned(?c) -> violation(?c, "is banned")
big: sum(?t, ?s) ^ ?s > 500 -> escalate(?t, "needs a signature.")
"""
DECLARED = {"classes": "Vip Banned VeryUrgent", "links": "raisedBy reportsTo owns hasPart", "values": "priority sum"}
DESK = ontology(LABELS, RULES, **DECLARED)
GIVEN = "Vip(ana) raisedBy(t1, ana) VeryUrgent(t1) raisedBy(t2, ana) sum(t1, 600) sum(t2, 5) Banned(bo)"
GIVEN += " reportsTo(ana, cy) owns(ana, car) hasPart(car, door)"


@pytest.mark.parametrize(
    ("ask", "sentence"),
    [
        ("priority(t1, ?p)", "The priority of t1 is highest, by the rule top."),
        ("Vip(ana)", "It is true that ana is classed as VIP customer."),
        ("sum(?t, ?s)", "The amount due of t1 is 600; the amount due of t2 is 5."),
        (
            "reportsTo(ana, ?b) ^ owns(ana, ?c) ^ hasPart(?c, ?d) ^ not Banned(ana)",
            "It is true that ana reports to cy, ana owns car, car has part door "
            "and nothing shows that ana is classed as banned.",
        ),
        ("sum(t2, ?s) ^ ?s * 2 <= 10", "The amount due of t2 is 5 and 5 * 2 is at most 10."),
        (
            "?n = count(?t : raisedBy(?t, ana))",
            "The number of cases (where something is raised by ana) is 2.",
        ),
        (
            "priority(t2, ?p)",
            "The rules do not show that t2 has any priority. They would if t2 is classed as very urgent.",
        ),
        (
            "violation(ana, ?why)",
            "The rules do not show that ana breaks a rule. They would if ana is classed as banned.",
        ),
        ("violation(bo, ?why)", "It is true that bo breaks a rule (is banned)."),
        ("sum(t2, ?s) ^ ?s > 9", "The rules do not show that the amount due of t2 is more than 9."),
        (
            "raisedBy(t3, ?c) ^ sum(?c, ?s) ^ ?s > 9",
            "The rules do not show that t3 is raised by someone or something and its amount due is more than 9.",
        ),
        ("Vip(cy)", "The rules do not show that cy is classed as VIP customer."),
        ("Banned(ana)", "It is false that ana is classed as banned, since ana is classed as VIP customer."),
        (
            "sum(?t, ?s) -> ?s < 100",
            "It is false that whenever something has an amount due, the amount due is less than 100: "
            "it fails for t1 with 600.",
        ),
        (
            'Vip(ana) ^ swrlb:startsWith("ab", "a")',
            "It is true that ana is classed as VIP customer and “starts with” is true of ab and a.",
        ),
    ],
)
def test_a_conclusion_reads_as_a_sentence(ask, sentence):
    assert DESK.wording.conclusion(DESK.knowledge().decide(facts(GIVEN), [ask]).conclusions[0]) == sentence


def test_findings_and_probes_read_as_sentences_and_only_named_rules_are_named():
    verdict = DESK.knowledge().decide(facts(GIVEN), [], probes=["priority(?task, ?value)"], about="t1")
    assert DESK.wording.violation(verdict.violations[0]) == "Violation by bo: is banned."
    escalated = DESK.wording.escalation(verdict.escalations[0])
    assert escalated == "A person must decide on t1, by the rule big: needs a signature."
    assert DESK.wording.conclusion(verdict.probed[0].conclusion, about="t1").startswith("The priority of t1 is highest")


def test_many_answers_are_counted_past_the_tenth():
    verdict = DESK.knowledge().decide(facts(" ".join(f"Vip(c{n})" for n in range(12))), ["Vip(?c)"])
    assert DESK.wording.conclusion(verdict.conclusions[0]).endswith("; and there are 2 more answers.")


def test_every_label_is_a_way_to_say_a_term():
    assert DESK.wording.synonyms("Vip(anaB)") == [["vip", "VIP customer", "Stammkunde", "regular"], ["anaB", "ana B"]]
    assert DESK.wording.synonyms("sum(?t, ?s) -> ?s < 100") == []


@pytest.mark.parametrize(
    ("formula", "sentence"),
    [
        ("sum(?p : item(o1, ?i) ^ price(?i, ?p))", "The sum of the prices of the items of o1 is 7."),
        ("count(?i : item(o1, ?i))", "The number of items of o1 is 2."),
        (
            "max(?p : item(o1, ?i) ^ price(?i, ?p) ^ ?p < 4)",
            "The greatest value of the price (wherever o1 has an item, the item has a price "
            "and the price is less than 4) is 3.",
        ),
    ],
)
def test_an_aggregate_is_said_without_letters_for_its_variables(formula, sentence):
    shop = ontology("", "", links="item", values="price")
    given = facts("item(o1, a) item(o1, b) price(a, 3) price(b, 4)")
    assert shop.wording.conclusion(shop.knowledge().decide(given, [f"?n = {formula}"]).conclusions[0]) == sentence
