import subprocess
import sys

import pytest

from tests.ontology.writing import conclude, facts, ontology, truth, values
from veche_ontology import Ontology
from veche_ontology.proofs import as_sentences, as_tree
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_INCONSISTENT
from veche_schemas.v1.rules_pb2 import ORIGIN_MODEL, TRUTH_FALSE, TRUTH_UNKNOWN

DESK = ontology(
    """:Gold rdfs:subClassOf :Vip . :Vip owl:disjointWith :Banned . :legacy a :Call .
    :livesIn a owl:FunctionalProperty . :amount a owl:FunctionalProperty . :priority rdfs:domain :Ticket .""",
    """top: Vip(?c) ^ raisedBy(?t, ?c) ^ Urgent(?t) -> priority(?t, "highest")
    usual: Ticket(?t) ^ not priority(?t, "highest") -> priority(?t, "normal")
    large: amount(?t, ?a) ^ swrlb:greaterThan(?a, 1000) -> Large(?t)
    open: Call(?c) ^ not signedBy(?c, ?any) -> violation(?c, "open call")
    approve: Call(?c) ^ not violation(?c, ?why) -> Approved(?c)""",
    classes="Gold Vip Banned Urgent Ticket Large Call Approved",
    links="raisedBy livesIn signedBy",
    values="priority amount",
)


@pytest.fixture
def desk():
    return DESK.knowledge()


def test_a_proof_goes_down_to_task_facts_axioms_and_memories(desk):
    desk.add("m1", facts("Gold(ana)"))
    verdict = desk.decide(facts("raisedBy(t1, ana) Urgent(t1)"), ["priority(t1, ?p)"])
    (answer,) = verdict.conclusions[0].answers
    assert dict(answer.bindings) == {"p": "highest"}
    assert verdict.memory_ids == ["m1"]
    assert as_tree(answer.proof).splitlines() == [
        'priority(t1, "highest")  [by top]',
        "├─ Vip(ana)  [by Gold SubClassOf Vip]",
        "│  └─ Gold(ana)  [memory m1]",
        "├─ raisedBy(t1, ana)  [task]",
        "└─ Urgent(t1)  [task]",
    ]
    assert as_sentences(answer.proof)[:2] == [
        "Memory m1 states Gold(ana).",
        "By `Gold SubClassOf Vip`, Vip(ana) follows from Gold(ana).",
    ]


def test_a_proof_of_thousands_of_steps_prints_in_linear_space():
    chain = ontology(rules="Reached(?a) ^ next(?a, ?b) -> Reached(?b)", classes="Reached", links="next").knowledge()
    given = "Reached(n0) " + " ".join(f"next(n{n}, n{n + 1})" for n in range(3000))
    tree = as_tree(conclude(chain, "Reached(n3000)", given).answers[0].proof)
    assert "Reached(n0)  [task]" in tree
    assert max(map(len, tree.splitlines())) < 200


def test_neither_tasks_nor_tenants_see_each_others_facts(desk):
    desk.add("m1", facts("Vip(ana)"))
    assert truth(desk, "Vip(bob)", "Gold(bob)", memories={"m2": facts("Gold(cy)")}) == "true"
    assert values(desk, "Vip(?c)") == ["ana"]
    assert values(DESK.knowledge(), "Vip(?c)") == []


def test_a_default_gives_way_to_a_task_fact_and_then_returns(desk):
    desk.add("m1", facts("Ticket(t1) raisedBy(t1, ana) Vip(ana)"))
    assert values(desk, "priority(t1, ?p)", "Urgent(t1)") == ["highest"]
    assert values(desk, "priority(t1, ?p)") == ["normal"]


def test_a_fact_lasts_until_the_last_memory_that_states_it_goes(desk):
    for memory_id in ("m1", "m2"):
        desk.add(memory_id, facts("Gold(ana)"))
    desk.retract("m1")
    assert desk.decide([], ["Vip(ana)"]).memory_ids == ["m2"]
    desk.retract("m2")
    assert truth(desk, "Vip(ana)") == "unknown"


def test_violations_are_those_that_the_task_adds_or_names(desk):
    def subjects(given, *asks, **options):
        return [violation.subject for violation in desk.decide(facts(given), asks, **options).violations]

    assert subjects("Call(k1)") == ["k1"]
    assert subjects("", "Call(legacy)") == ["legacy"]
    assert subjects("signedBy(legacy, key)") == []
    assert subjects("Urgent(t1)", memories={"m1": facts("Call(k2)")}) == []


def test_a_models_fact_is_marked_in_the_proof(desk):
    (answer,) = conclude(desk, "Vip(ana)", extracted=facts("Gold(ana)")).answers
    assert answer.proof[0].origin == ORIGIN_MODEL


@pytest.mark.parametrize("call", ["k1", "legacy"])
def test_a_models_fact_clears_no_violation_nor_what_depends_on_one(desk, call):
    asks = [f"Approved({call})", f"violation({call}, ?why)"]
    verdict = desk.decide(facts("Call(k1)"), asks, extracted=facts(f"signedBy({call}, key)"))
    assert verdict.conclusions[0].truth == TRUTH_UNKNOWN
    assert verdict.conclusions[1].answers[0].proof[-1].rule == "open"
    assert call in [violation.subject for violation in verdict.violations]
    assert truth(desk, f"Approved({call})", f"Call(k1) signedBy({call}, key)") == "true"


@pytest.mark.parametrize(
    ("given", "ask", "expected"),
    [
        ("Gold(ana)", "Banned(ana)", "false"),
        ("Gold(ana)", "not Vip(ana)", "false"),
        ("", "not Vip(ana)", "true"),
        ("", "Gold(?c) ^ Banned(?c)", "false"),
        ("livesIn(ana, berlin)", "livesIn(ana, paris)", "false"),
        ("livesIn(ana, berlin)", "livesIn(ana, ?city) ^ Large(?city)", "unknown"),
        ("amount(t1, 5)", "amount(t1, ?a) ^ swrlb:greaterThan(?a, 9)", "false"),
        ("", "amount(t1, ?a) ^ swrlb:greaterThan(?a, 9)", "unknown"),
        ("", "swrlb:lessThan(2, 1)", "false"),
        ("Vip(ana) Banned(bob)", "differentFrom(ana, bob)", "true"),
        ("Vip(ana)", "differentFrom(ana, bob)", "unknown"),
        ("", "sameAs(ana, ana)", "true"),
        ("", "Gold(?c) -> Vip(?c)", "true"),
        ("", "Vip(?c) -> Gold(?c)", "unknown"),
        ("", "Gold(?c) -> not Banned(?c)", "true"),
        ("", "amount(?t, ?a) ^ swrlb:greaterThan(?a, 5000) -> Large(?t)", "true"),
        ("", "amount(?t, ?a) ^ swrlb:greaterThanOrEqual(?a, 1000) -> Large(?t)", "unknown"),
        ("amount(t1, 5)", "amount(?t, ?a) -> swrlb:greaterThan(?a, 9)", "false"),
        ("", 'Call(?c) -> violation(?c, "open call")', "unknown"),
        ("", 'Call(?c) ^ not signedBy(?c, ?key) -> violation(?c, "open call")', "true"),
    ],
)
def test_an_ask_is_true_false_or_unknown(desk, given, ask, expected):
    assert truth(desk, ask, given) == expected


def test_a_false_claim_returns_each_counter_example_with_its_contradiction(desk):
    conclusion = conclude(desk, "raisedBy(?t, ?c) -> Vip(?c)", "raisedBy(t1, ana) raisedBy(t2, bob) Banned(bob)")
    assert conclusion.truth == TRUTH_FALSE
    assert [dict(answer.bindings) for answer in conclusion.answers] == [{"t": "t2", "c": "bob"}]
    assert conclusion.answers[0].proof[-1].rule == "Vip DisjointWith Banned"


@pytest.mark.parametrize(
    ("given", "ask", "missing"),
    [
        ("raisedBy(t1, ana) Urgent(t1)", 'priority(t1, "highest")', {"Vip(ana)"}),
        ("Urgent(t1)", 'priority(t1, "highest")', {"raisedBy(t1, ?c)", "Vip(?c)"}),
        ("", "Large(t1)", {"amount(t1, ?a)", "swrlb:greaterThan(?a, 1000)"}),
        ("", "Urgent(t1)", {"Urgent(t1)"}),
    ],
)
def test_an_unknown_ask_says_which_facts_would_settle_it(desk, given, ask, missing):
    assert set(conclude(desk, ask, given).gaps[0].facts) == missing


def test_a_contradiction_fails_its_own_task_and_lists_the_facts(desk):
    desk.add("m1", facts("livesIn(ana, berlin)"))
    with pytest.raises(Failure) as failure:
        truth(desk, "Vip(ana)", "livesIn(ana, paris)")
    assert failure.value.error.code == ERROR_CODE_INCONSISTENT
    for part in ("livesIn(ana, paris)", "livesIn(ana, berlin) (memory m1)", "Functional: livesIn"):
        assert str(failure.value).count(part) == 1
    assert values(desk, "livesIn(ana, ?city)") == ["berlin"]
    assert truth(desk, "livesIn(ana, capital)", "livesIn(ana, capital) sameAs(capital, berlin)") == "true"


def test_clashes_name_every_memory_on_the_other_side(desk):
    for memory_id, text in {"m1": "Gold(ana)", "m2": "Gold(ana)", "m3": "Gold(bob)"}.items():
        desk.add(memory_id, facts(text))
    assert desk.clashes(facts("Banned(ana)"), {"m4": facts("Gold(ana)")}) == ["m1", "m2", "m4"]
    assert desk.clashes(facts("Banned(cy)")) == []
    with pytest.raises(Failure, match="DisjointWith"):
        desk.clashes(facts("Banned(cy) Vip(cy)"))


def test_memories_that_contradict_each_other_fail_only_the_tasks_they_concern(desk):
    assert truth(desk, "Vip(ana)") == "unknown"
    desk.add_all([("m1", facts("Gold(ana) raisedBy(t1, ana)")), ("m2", facts("Banned(ana)"))])
    for given, ask in [("", "Vip(ana)"), ("Urgent(t1)", "priority(t1, ?p)")]:
        with pytest.raises(Failure, match=r"contradict each other.*memory m1.*memory m2"):
            truth(desk, ask, given)
    assert truth(desk, "Vip(bob)", "Gold(bob)") == "true"
    desk.retract("m2")
    assert truth(desk, "Vip(ana)") == "true"
    with pytest.raises(Failure, match="memory narrow"):
        truth(desk, "Vip(ana)", memories={"narrow": facts("Banned(ana)")})


def test_a_dropped_name_is_left_out_with_a_caveat_and_never_flips_a_not(desk):
    desk.add("old", facts("Platinum(ana) livesIn(ana, berlin)"))
    assert "Platinum" in desk.unusable["old"]
    verdict = desk.decide([], ["livesIn(ana, ?city)"])
    assert len(verdict.conclusions[0].answers) == 1
    assert "memory old" in verdict.caveats[0]
    with pytest.raises(Failure, match=r"needs a `not`, but memory old .* Platinum"):
        truth(desk, "priority(t1, ?p)", "Ticket(t1) Urgent(t1) raisedBy(t1, ana)")
    assert values(desk, "priority(t1, ?p)", "Ticket(t1) raisedBy(t1, bob)") == ["normal"]
    desk.retract("old")
    assert not desk.unusable


def test_rules_read_a_hidden_memory_but_nothing_shows_it(desk):
    desk.add("secret", facts("amount(t1, 7654)"))
    asks = [
        "Large(t1)",
        "amount(t1, ?a)",
        "amount(t1, 7)",
        "amount(t1, ?a) ^ swrlb:lessThan(?a, 9)",
        "Large(?t) -> Vip(?t)",
    ]
    verdict = desk.decide([], asks, hidden={"secret"})
    assert [len(conclusion.answers) for conclusion in verdict.conclusions] == [1, 0, 0, 0, 0]
    assert {conclusion.truth for conclusion in verdict.conclusions[1:]} == {TRUTH_UNKNOWN}
    with pytest.raises(Failure) as failure:
        truth(desk, "Large(t1)", "amount(t1, 1)", hidden={"secret"})
    for shown in (str(verdict.conclusions), str(failure.value)):
        assert "7654" not in shown
        assert "secret" not in shown
    assert verdict.memory_ids == ["secret"]


def test_a_hidden_fact_stays_hidden_in_other_words_but_not_when_a_visible_memory_states_it():
    knowledge = ontology(":treats owl:inverseOf :seesDoctor .", links="treats seesDoctor").knowledge()
    knowledge.add("secret", facts("seesDoctor(ana, lee)"))
    assert values(knowledge, "treats(?d, ?p)", "sameAs(ana, anna)", hidden={"secret"}) == []
    knowledge.add("open", facts("seesDoctor(ana, lee)"))
    assert values(knowledge, "treats(?d, ?p)", hidden={"secret"}) == ["lee ana"]


def test_a_memory_that_only_a_gap_quotes_counts_as_read_so_that_its_erasure_reaches_the_task(desk):
    desk.add("m1", facts("raisedBy(t1, ana)"))
    desk.add("m2", facts("raisedBy(t2, bo)"))
    verdict = desk.decide(facts("Urgent(t1)"), ['priority(t1, "highest")'])
    assert ([*verdict.conclusions[0].gaps[0].facts], verdict.memory_ids) == (["Vip(ana)"], ["m1"])


def test_a_trace_names_the_rules_whose_bodies_held(desk):
    assert desk.decide(facts("amount(t1, 2000) Large(t1)"), [], trace=True).fired == {"large", "open"}
    assert DESK.rule_names == ["top", "usual", "large", "open", "approve"]


def test_a_team_without_an_ontology_imports_no_rdf_library():
    assert Ontology.load({}).knowledge().decide([], []).conclusions == []
    code = "import sys, veche_ontology; veche_ontology.Ontology.load({}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "veche_ontology.knowledge" in modules
    assert {"rdflib", "owlready2", "re2"}.isdisjoint(modules)
