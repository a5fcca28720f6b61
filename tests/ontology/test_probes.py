"""Probes, which give typed output, and names that are nearly known."""

import pytest

from tests.ontology.writing import facts, ontology
from veche_schemas.v1.rules_pb2 import TRUTH_FALSE, TRUTH_TRUE, TRUTH_UNKNOWN, Fact

HIDDEN = {"hidden": {"secret"}}


@pytest.fixture
def library():
    declared = {"classes": "Barred Welcome Loan", "links": "lentTo", "values": "fine tier code"}
    rules = 'lentTo(?l, ?m) ^ tier(?m, "gold") -> Loan(?l)'
    knowledge = ontology(":Barred owl:disjointWith :Welcome .", rules, **declared).knowledge()
    knowledge.add("secret", facts("Barred(odile) fine(odile, 4242)"))
    knowledge.add("open", facts("lentTo(l0, René-Marc)"))
    return knowledge


def probe(knowledge, ask, given="", about="l1", **options):
    return knowledge.decide(facts(given), [], probes=[ask], about=about, **options).probed[0].conclusion


def test_a_probe_reads_only_what_concerns_its_individual(library):
    verdict = library.decide(facts("lentTo(l1, ann)"), [], probes=["lentTo(?task, ?value)"], about="l1")
    assert [dict(answer.bindings) for answer in verdict.probed[0].conclusion.answers] == [{"value": "ann"}]
    assert verdict.memory_ids == []


def test_a_hidden_fact_decides_a_probe_and_shows_in_no_proof(library):
    ask = "lentTo(?task, ?m) ^ fine(?m, ?f) ^ swrlb:greaterThan(?f, 10)"
    conclusion = probe(library, ask, "lentTo(l1, odile)", **HIDDEN)
    assert conclusion.truth == TRUTH_TRUE
    assert "4242" not in str(conclusion)
    assert "secret" not in str(conclusion)


@pytest.mark.parametrize("ask", ["Welcome(?task)", "fine(?task, ?f) ^ not Barred(?task)"])
def test_a_hidden_fact_can_make_a_probe_false(library, ask):
    assert probe(library, ask, about="odile", **HIDDEN).truth == TRUTH_FALSE
    assert library.decide([], [ask.replace("?task", "odile")], **HIDDEN).conclusions[0].truth == TRUTH_UNKNOWN


def test_the_individual_is_bound_under_not_and_as_text(library):
    assert probe(library, "not lentTo(?task, ?any)").truth == TRUTH_TRUE
    assert probe(library, "code(?loan, ?task)", 'code(x, "l1")').truth == TRUTH_TRUE


@pytest.mark.parametrize("about", ["?task", "a<b", "_:x", "l0) ^ Barred(odile"])
def test_an_id_is_never_read_as_syntax(library, about):
    assert probe(library, "lentTo(?task, ?value)", about=about).truth == TRUTH_UNKNOWN


def test_a_violation_that_a_hidden_memory_states_is_reported_without_its_reason(library):
    library.add("secret", facts('violation(odile, "theft")'))
    verdict = library.decide(facts("lentTo(l1, odile)"), [], **HIDDEN)
    assert [violation.subject for violation in verdict.violations] == ["odile"]
    assert "theft" not in str(verdict.violations)


@pytest.mark.parametrize("typed", ["rené-marc", "Rene Marc", "RENÉ_MARC", "Ｒené-Marc", "René-\u200bMarc"])
def test_a_name_that_is_nearly_a_known_one_is_pointed_out_until_its_memory_goes(library, typed):
    given = [Fact(subject="l1", predicate="lentTo", object=typed)]
    verdict = library.decide(given, [])
    assert "René-Marc (in memory open)" in verdict.caveats[0]
    assert verdict.memory_ids == ["open"]
    library.retract("open")
    assert not library.decide(given, []).caveats


def test_near_names_are_found_in_asks_in_the_task_and_in_narrower_memories(library):
    assert library.decide([], ["Barred(Odile)"]).caveats
    assert library.decide(facts("lentTo(l1, Ann) Barred(ann)"), []).caveats
    assert library.decide(facts("lentTo(l1, Ann)"), [], memories={"own": facts("Barred(ann)")}).memory_ids == ["own"]
    assert not library.decide(facts("lentTo(l-1-11, odile) lentTo(l-11-1, René-Marc)"), []).caveats


def test_a_near_name_in_a_hidden_memory_is_pointed_out_but_not_shown(library):
    (caveat,) = library.decide(facts("lentTo(l1, Odile)"), [], **HIDDEN).caveats
    assert "odile" not in caveat
    assert "secret" not in caveat


def test_a_text_that_a_rule_nearly_matches_is_pointed_out(library):
    assert '"gold"' in library.decide(facts('tier(ann, "Gold")'), []).caveats[0]
    assert not library.decide(facts('tier(ann, "gold") tier(bo, "silver")'), []).caveats


@pytest.mark.parametrize("ask", ["lentTo(?task, ?m) ^ worksFor(?m, ?f) ^ Barred(?f)", "Refused(?task)"])
def test_a_probe_that_finds_nothing_reports_an_unreadable_memory_on_its_way(ask):
    rules = "lentTo(?l, ?m) ^ worksFor(?m, ?f) ^ Barred(?f) -> Refused(?l)"
    knowledge = ontology("", rules, classes="Barred Refused", links="lentTo worksFor").knowledge()
    knowledge.add("staff", facts("worksFor(ann, mill) worksFor(bo, bakery)"))
    knowledge.add("old", facts("Blacklisted(mill)"))
    ann, bo = (knowledge.decide(facts(f"lentTo(l1, {who})"), [], probes=[ask], about="l1") for who in ("ann", "bo"))
    assert "memory old" in ann.left_out[0]
    assert not bo.left_out
