import pytest

from tests.ontology.writing import conclude, facts, ontology, truth, values
from veche_ontology.language.limits import LimitReached
from veche_ontology.proofs import as_tree
from veche_schemas.errors import CannotStart, Failure

AXIOMS = """:note rdfs:range xsd:string . :total a owl:FunctionalProperty ; rdfs:domain :Order .
:cost rdfs:range xsd:decimal ."""
DECLARED = {"classes": "Order Large Free", "links": "item buyer", "values": "cost qty total note day"}
ITEMS = "item(?o, ?i) ^ cost(?i, ?c)"
TOTAL = f"adds: Order(?o) ^ ?t = sum(?c : {ITEMS}) -> total(?o, ?t)"


def shop(rules=TOTAL):
    return ontology(AXIOMS, rules, **DECLARED).knowledge()


def items(order, *costs):
    return " ".join(f"item({order}, {order}{n}) cost({order}{n}, {cost})" for n, cost in enumerate(costs))


@pytest.mark.parametrize(
    ("aggregate", "some", "none"),
    [
        (f"sum(?c : {ITEMS})", ["0.9"], ["0"]),
        ("count(?i:item(?o, ?i))", ["3"], ["0"]),
        (f"min(?c: {ITEMS})", ["0.1"], []),
        (f"max(?c : {ITEMS})", ["0.7"], []),
        (f"avg(?c : {ITEMS})", ["0.3"], []),
        (f"sum(?c * 10 : {ITEMS} ^ ?c < 0.5)", ["2"], ["0"]),
        (f"sum(?c : {ITEMS}) - 2 * max(?c : {ITEMS} ^ not Free(?i))", ["-0.5"], []),
    ],
)
def test_an_aggregate_is_exact_and_counts_equal_values_each(aggregate, some, none):
    knowledge = shop(f"Order(?o) ^ ?t = {aggregate} -> total(?o, ?t)")
    for given, expected in ((items("o", 0.1, 0.1, 0.7), some), ("", none)):
        assert values(knowledge, "total(o, ?t)", f"Order(o) {given}") == expected
        assert values(knowledge, f"?t = {aggregate.replace('?o', 'o')}", given) == expected


def test_min_and_max_take_dates():
    knowledge = shop("Order(?o) ^ ?d = max(?x : item(?o, ?i) ^ day(?i, ?x)) -> total(?o, ?d)")
    given = 'Order(o) item(o, a) item(o, b) day(a, "2027-02-01") day(b, "2026-12-01")'
    assert values(knowledge, "total(o, ?d)", given) == ["2027-02-01"]


def test_an_aggregate_can_range_by_another_ones_result():
    above = f"?n = count(?i : {ITEMS} ^ ?c > ?mean)"
    knowledge = shop(f"Order(?o) ^ {above} ^ ?mean = avg(?c : {ITEMS}) -> total(?o, ?n)")
    knowledge.add("m", facts(f"Order(o) {items('o', 1, 5, 6)}"))
    assert values(knowledge, "total(o, ?n)") == ["2"]
    assert values(knowledge, "total(o, ?n)", "item(o, x) cost(x, 100)") == ["1"]


def test_an_individual_with_two_names_counts_once():
    knowledge, given = shop(), f"Order(o) {items('o', 5, 5, 2)}"
    knowledge.add("m", facts(given))
    for ask in ("total(o, ?t)", "?t = sum(?c : item(o, ?i) ^ cost(?i, ?c))"):
        assert [values(knowledge, ask, more) for more in ("sameAs(o0, o1)", "")] == [["7"], ["12"]]


def test_a_proof_lists_what_went_in_and_the_verdict_names_each_memory():
    knowledge = shop()
    knowledge.add_all([("m1", facts("item(o, a) cost(a, 120)")), ("m2", facts("item(p, z) cost(z, 1)"))])
    verdict = knowledge.decide(facts("Order(o) item(o, b) cost(b, 35)"), ["total(o, ?t)"])
    assert as_tree(verdict.conclusions[0].answers[0].proof).splitlines() == [
        "total(o, 155)  [by adds]",
        "├─ Order(o)  [task]",
        "└─ 155 = sum(?c : item(o, ?i) ^ cost(?i, ?c))  [computed]",
        "   ├─ item(o, a)  [memory m1]",
        "   ├─ cost(a, 120)  [memory m1]",
        "   ├─ item(o, b)  [task]",
        "   └─ cost(b, 35)  [task]",
    ]
    assert verdict.memory_ids == ["m1"]


def test_clearance_masks_what_went_in_and_withholds_an_ask_that_would_tell_it():
    knowledge = shop(f"big: Order(?o) ^ sum(?c : {ITEMS}) > 500 -> Large(?o)")
    knowledge.add("secret", facts("cost(a, 777)"))
    summed = "?value = sum(?c : item(?task, ?i) ^ cost(?i, ?c))"
    asks, given = ["Large(o)", summed.replace("?task", "o")], facts("Order(o) item(o, a)")
    verdict = knowledge.decide(given, asks, hidden={"secret"}, probes=[summed], about="o")
    assert [len(conclusion.answers) for conclusion in verdict.conclusions] == [1, 0]
    (output,) = verdict.probed[0].conclusion.answers
    assert "777" not in str(verdict.conclusions) + str(output.proof)
    assert (output.bindings["value"], verdict.memory_ids) == ("777", ["secret"])


@pytest.mark.parametrize(
    ("function", "hidden", "visible", "total", "is_told"),
    [
        ("sum", [777], [], "777", False),
        ("sum", [777], [111], "888", False),
        ("avg", [777], [555], "666", False),
        ("max", [777, 600], [5], "777", False),
        ("sum", [777, 111], [], "888", True),
    ],
)
def test_a_total_that_would_tell_one_hidden_value_reaches_only_the_output(function, hidden, visible, total, is_told):
    knowledge = shop(f"""Order(?o) ^ ?t = {function}(?c : {ITEMS}) -> total(?o, ?t)
        total(?o, ?t) ^ ?q = ?t * 10 -> qty(?o, ?q)
        qty(?o, ?q) ^ ?q > 500 -> Large(?o)
        total(?o, ?t) ^ swrlb:stringConcat(?s, "costs ", ?t) -> violation(?o, ?s)""")
    knowledge.add("secret", facts(items("o", *hidden)))
    given = facts(" ".join(["Order(o)", *(f"item(o, v) cost(v, {cost})" for cost in visible)]))
    asks = ["Large(o)", "total(o, ?t)", "qty(o, ?q)", "total(o, 1)", "total(o, ?t) ^ Free(o)"]
    verdict = knowledge.decide(given, asks, hidden={"secret"}, probes=["total(?task, ?value)"], about="o")
    (probed,) = verdict.probed
    (output,) = probed.conclusion.answers
    assert (output.bindings["value"], probed.withheld) == (total, [] if is_told else [total])
    assert verdict.conclusions[0].answers
    assert len(verdict.violations) == 1
    assert (total in str([verdict.conclusions, verdict.violations, output.proof])) == is_told


def test_remembering_each_line_of_a_large_sum_stays_within_the_limits():
    remember = ["total(?task, ?t) ^ item(?task, ?i) -> buyer(?i, ?task)"]
    verdict = shop().decide(facts(f"Order(o) {items('o', *range(900))}"), [], remember=remember, about="o")
    assert len(verdict.remembered.facts) == 900


@pytest.mark.parametrize(
    "twice", ["count(?j : item(?o, ?j) ^ cost(?j, ?c)) > 1", "item(?o, ?j) ^ cost(?j, ?c) ^ ?i != ?j"]
)
def test_seeking_equal_values_among_many_lines_stays_within_the_limits(twice):
    knowledge = shop(f"{ITEMS} ^ {twice} -> Free(?i)")
    assert values(knowledge, "Free(?i)", items("o", 7, *range(4000))) == ["o0", "o8"]


def test_a_claim_about_every_individual_never_rests_on_an_aggregate():
    knowledge = shop("Order(?o) ^ count(?i : item(?o, ?i)) = 0 -> Free(?o)")
    assert truth(knowledge, "Order(?o) -> Free(?o)") == "unknown"
    assert truth(knowledge, "Order(?o) -> count(?i : item(?o, ?i)) < 1") == "unknown"


def test_gaps_say_what_an_aggregate_lacks():
    knowledge = shop(f"Order(?o) ^ ?t = max(?c : {ITEMS}) -> total(?o, ?t)")
    assert [list(gap.facts) for gap in conclude(knowledge, "total(o, ?t)", "Order(o) item(o, a)").gaps] == [
        ["cost(a, ?c)"]
    ]


def test_a_gap_does_not_offer_a_total_that_would_fail_its_test():
    knowledge = shop(f"{TOTAL}\ntotal(?o, ?t) ^ ?t > 500 -> Large(?o)")
    assert [list(gap.facts) for gap in conclude(knowledge, "Large(o)").gaps] == [["total(o, ?t)", "?t > 500"]]


def test_a_proof_shows_a_summed_formula_as_it_was_written():
    ask = "?t = sum(?q * ?c : qty(?i, ?q) ^ cost(?i, ?c))"
    (answer,) = conclude(shop(), ask, "qty(a, 3) cost(a, 1.1)").answers
    assert [step.fact for step in answer.proof[-2:]] == ["3.3 = 3 * 1.1", ask.replace("?t", "3.3")]


def test_a_count_over_the_class_that_its_conclusion_repeats_survives_a_retraction():
    knowledge = shop("buyer(?o, ?b) -> Order(?o)\nOrder(?o) ^ ?n = count(?p : Order(?p)) -> total(?o, ?n)")
    knowledge.add("m1", facts("Order(a) Order(b)"))
    knowledge.add("m2", facts("buyer(a, ana)"))
    knowledge.retract("m1")
    assert values(knowledge, "total(?o, ?n)") == ["1 a"]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (f"Order(?o) ^ ?t = sum(?c : {ITEMS}) -> cost(?o, ?t)", r"recursive through an aggregate: its sum reads cost"),
        ("Order(?o) ^ count(?p : Large(?p)) > 1 -> Free(?o)\nback: Free(?o) -> Large(?o)", "through `back`"),
        (f"?t = sum(?c : {ITEMS}) -> total(?o, ?t)", r"\?o follows -> but no atom outside the aggregate"),
        (f"Order(?o) ^ ?t = sum(?x : {ITEMS}) -> total(?o, ?t)", r"nothing binds \?x in sum"),
        ("Order(?o) ^ ?t = sum(?n : note(?o, ?n)) -> total(?o, ?t)", r"needs a number, but \?n is text"),
        ("Order(?o) ^ ?t = sum(?i : item(?o, ?i)) -> total(?o, ?t)", r"needs a number, but \?i is the name"),
        (f"Order(?o) ^ ?c = sum(?c : {ITEMS}) -> total(?o, ?c)", "cannot also stand inside"),
        ("Order(?o) ^ cost(?o, ?c) ^ sum(?c) > 1 -> Large(?o)", "expected a colon"),
        (f"Order(?o) ^ not max(?c : {ITEMS}) > 1 -> Free(?o)", "write the opposite comparison"),
        (f"?t = max(?s : Order(?o) ^ ?s = sum(?c : {ITEMS})) -> total(all, ?t)", "inside another"),
    ],
)
def test_a_bad_aggregate_names_the_rule_and_the_cause(rule, message):
    with pytest.raises(CannotStart, match=f"rules.swrl:1.*`bad`.*{message}"):
        shop(f"bad: {rule}")


def test_a_sum_that_lacks_an_unreadable_fact_fails_only_its_own_tasks():
    knowledge = shop(f"Order(?o) ^ sum(?c : {ITEMS}) > 500 -> Large(?o)")
    knowledge.add("links", facts(f"Order(o) item(o, a) Order(p) {items('p', 600)}"))
    knowledge.add("old", facts('cost(a, "nine hundred")'))
    with pytest.raises(Failure, match="needs an aggregate, but memory old has a fact that the rules cannot use"):
        truth(knowledge, "Large(o)")
    assert truth(knowledge, "Large(p)") == "true"


def test_aggregates_count_against_the_limits():
    given = " ".join(f"Order(o{n})" for n in range(500))
    pairs = "count(?p : Order(?p) ^ Order(?q))"
    for knowledge, ask in ((shop(f"{pairs} > 1 -> Large(all)"), "Large(all)"), (shop(""), f"?n = {pairs}")):
        with pytest.raises(LimitReached):
            truth(knowledge, ask, given)
        assert truth(knowledge, ask, "Order(a) Order(b)") == "true"


@pytest.mark.parametrize("function", ["sum", "max"])
def test_a_member_that_joins_a_large_group_takes_the_same_few_steps(function):
    def steps(size):
        knowledge = shop(f"Order(?o) ^ {function}(?c : {ITEMS}) > 1e9 -> Large(?o)")
        knowledge.add_all([("m", facts(f"Order(o) {items('o', *range(size))}"))])
        knowledge.decide(facts("item(o, new) cost(new, 3)"), [])
        meter = knowledge._standing.closure.meter
        return meter.steps - meter._steps_left

    assert steps(10) == steps(2000)


def test_escalations_are_reported_with_proofs_and_no_model_clears_one():
    knowledge = shop(f'{TOTAL}\nask: total(?o, ?t) ^ ?t > 500 ^ not Free(?o) -> escalate(?o, "needs a signature")')
    verdict = knowledge.decide(facts(f"Order(o) {items('o', 501)}"), [], extracted=facts("Free(o)"))
    ((subject, reason, proof),) = [(each.subject, each.reason, each.proof) for each in verdict.escalations]
    assert (subject, reason, proof[-1].rule, verdict.violations) == ("o", "needs a signature", "ask", [])
    assert "cost(o0, 501)" in [step.fact for step in proof]
    assert not knowledge.decide(facts(f"Order(o) Free(o) {items('o', 501)}"), []).escalations


def test_an_ontology_that_declares_escalate_keeps_its_own_meaning():
    knowledge = ontology(rules="Order(?o) -> escalate(?o, desk)", classes="Order", links="escalate").knowledge()
    verdict = knowledge.decide(facts("Order(o)"), ["escalate(o, desk)"])
    assert (len(verdict.conclusions[0].answers), verdict.escalations) == (1, [])
