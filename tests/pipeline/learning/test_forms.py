import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veche_pipeline.learning.forms import apply, forms_of, generalise
from veche_schemas.v1.envelope_pb2 import Assignment


def plan(*questions):
    return [Assignment(question=question, agent="a") for question in questions]


@pytest.mark.parametrize(
    ("asked", "parts", "other", "expected", "adds_words"),
    [
        (
            "Where is the yard that built the Marigold in 1998?",
            ["Who built the Marigold in 1998?", "Where is that {yard}?"],
            "Where is the yard that built the Nordic Star in 2004?",
            ["Who built the Nordic Star in 2004?", "Where is that {yard}?"],
            True,
        ),
        (
            "When does the depot open? Who runs the ferry?",
            ["Who runs the ferry?", "When does the depot open?"],
            "Is parking free? What does a ticket cost?",
            ["What does a ticket cost?", "Is parking free?"],
            False,
        ),
    ],
)
def test_a_plan_carries_over_to_a_question_of_the_same_form(asked, parts, other, expected, adds_words):
    procedure = generalise(asked, plan(*parts))
    assert apply(procedure, other) == plan(*expected)
    assert procedure.adds_words == adds_words


def test_a_plan_that_drops_one_of_the_questions_fits_no_others():
    procedure = generalise("When does the depot open? Who runs the ferry?", plan("Who runs the ferry?"))
    assert procedure.form not in [form.key for form in forms_of("Is parking free? What does a ticket cost?")]


_TEXT = st.lists(st.sampled_from([*'{}0?"$ \\', "Ana", " Bo Li", "where", " 7-b", "仓库", "? ", "{0}"])).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(_TEXT, st.lists(_TEXT, min_size=1, max_size=3))
def test_a_procedure_gives_its_own_question_the_same_plan(question, parts):
    if procedure := generalise(question, plan(question, *parts)):
        assert apply(procedure, question) == plan(question, *parts)
