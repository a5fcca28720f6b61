import pytest

from tests.ontology.writing import facts, ontology, truth, values
from veche_schemas.errors import CannotStart, Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_LIMIT
from veche_schemas.v1.rules_pb2 import Fact

DECLARED = {"classes": "Node Done Stopped", "links": "near", "values": "n"}
COUNTING = "up: n(?x, ?a) ^ swrlb:add(?b, ?a, 1) -> n(?x, ?b)"
NODES = " ".join(f"Node(v{n})" for n in range(600))


@pytest.mark.parametrize(
    ("rule", "given", "ask", "message"),
    [
        (COUNTING, "n(a, 1)", "Done(a)", "the last rule to fire was `up`"),
        ("n(?x, ?a) ^ swrlb:multiply(?b, ?a, ?a) -> n(?x, ?b)", "n(a, 2)", "Done(a)", "size of a number"),
        ("n(?x, ?a) ^ swrlb:stringConcat(?b, ?a, ?a) -> n(?x, ?b)", 'n(a, "x")', "Done(a)", "length of a text"),
        ('n(?x, ?a) ^ swrlb:stringConcat(?b, ?a, "x") -> n(?x, ?b)', 'n(a, "x")', "Done(a)", "steps"),
        ("Node(?x) ^ Node(?y) -> near(?x, ?y)", NODES, "Done(a)", "new facts"),
        ('Node(?x) ^ Node(?y) ^ Node(?z) ^ swrlb:stringConcat("", ?x, ?y, ?z) -> Done(?x)', NODES, "Done(a)", "steps"),
        ("", NODES, "Node(?x) ^ Node(?y)", "10,000 answers"),
        ("", f'n(a, "{"ab" * 100_000}")', 'n(a, ?t) ^ swrlb:matches(?t, "a[ab]{1000}[ab]{1000}c")', "steps"),
    ],
    ids=["counting", "squaring", "doubling", "growing", "pairs", "triples", "answers", "huge pattern"],
)
def test_runaway_work_hits_a_limit_and_fails_that_task_alone(rule, given, ask, message):
    knowledge = ontology(rules=rule, **DECLARED).knowledge()
    knowledge.add("m1", facts("Done(kept)"))
    with pytest.raises(Failure, match=message) as failure:
        truth(knowledge, ask, given)
    assert failure.value.error.code == ERROR_CODE_LIMIT
    assert values(knowledge, "Done(?x)") == ["kept"]
    assert values(knowledge, "n(?x, ?a)") == []


def test_a_pattern_that_would_backtrack_is_simply_answered():
    knowledge = ontology(rules='n(?x, ?t) ^ swrlb:matches(?t, "^(a+)+$") -> Done(?x)', **DECLARED).knowledge()
    assert values(knowledge, "Done(?x)", f'n(bad, "{"a" * 5000}!") n(good, "aaa")') == ["good"]


def test_a_runaway_memory_is_set_aside_whether_added_or_let_loose_by_a_retraction():
    rule = "n(?x, ?a) ^ not Stopped(?x) ^ swrlb:multiply(?b, ?a, ?a) -> n(?x, ?b)"
    knowledge = ontology(rules=rule, **DECLARED).knowledge()
    for memory_id, text in {"brake": "Stopped(a)", "held": "n(a, 2)", "wild": "n(b, 2)", "fine": "Done(c)"}.items():
        knowledge.add(memory_id, facts(text))
    assert list(knowledge.unusable) == ["wild"]
    knowledge.retract("brake")
    assert list(knowledge.unusable) == ["wild", "held"]
    assert (values(knowledge, "Stopped(?x)"), values(knowledge, "Done(?x)")) == ([], ["c"])


def test_a_rule_that_runs_away_on_the_ontologys_own_facts_stops_the_start():
    with pytest.raises(CannotStart, match="`big`"):
        ontology(":a :n 2 .", "big: n(?x, ?a) ^ swrlb:multiply(?b, ?a, ?a) -> n(?x, ?b)", **DECLARED)


def test_no_name_or_literal_reaches_the_generated_code():
    name, literal = "a';raise=SystemExit;'", "'); raise SystemExit #"
    loaded = ontology(
        f"<http://example.org/test#{name}> a owl:Class .",
        f'{name}: {name}(?{name}) ^ n(?{name}, "{literal}") -> near(?{name}, {name})',
        **DECLARED,
    )
    given = [
        Fact(subject=name, predicate="a", object=name),
        Fact(subject=name, predicate="n", value={"string_value": literal}),
    ]
    (answer,) = loaded.knowledge().decide(given, ["near(?x, ?y)"]).conclusions[0].answers
    assert answer.bindings["y"] == name
    for predicate in (name, "n", "sameAs"):
        assert "raise" not in loaded.closure.program.source(predicate).text


def test_a_rule_longer_than_python_can_nest_still_runs():
    rule = " ^ ".join(f"near(?v{n}, ?v{n + 1})" for n in range(30)) + " -> Done(?v0)"
    given = " ".join(f"near(v{n}, v{n + 1})" for n in range(31))
    assert values(ontology(rules=rule, **DECLARED).knowledge(), "Done(?x)", given) == ["v0", "v1"]
