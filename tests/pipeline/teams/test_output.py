import pytest
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.struct_pb2 import Struct

from veche_pipeline.teams.output import OutputField, bind_output, output_caveats
from veche_schemas.errors import Failure
from veche_schemas.v1.rules_pb2 import TRUTH_TRUE, TRUTH_UNKNOWN, Answer, Conclusion
from veche_schemas.v1.task_pb2 import Task


def bound(values, *, about="t1", ask="p(?task, ?value)", **field):
    """The field's value when the rules prove `values`, and a model wants another."""
    answers = [Answer(bindings={"task": about, "value": value}) for value in values]
    conclusion = Conclusion(truth=TRUTH_TRUE if answers else TRUTH_UNKNOWN, answers=answers)
    proposed = ParseDict({"x": "the model's", "y": "not a field"}, Struct())
    output = bind_output({"x": OutputField(ask=ask, **field)}, Task(id="t1"), [conclusion], proposed=proposed)
    assert [*output] == ["x"]
    return MessageToDict(output)["x"]


def test_the_rules_alone_fill_a_field_with_an_ask():
    assert bound(["high"]) == "high"
    assert bound([]) is None
    assert bound([], default="low") == "low"
    assert bound(["high"], about="another-task") is None


def test_a_task_under_a_new_id_keeps_its_output_if_it_follows_the_old_one_and_is_warned_if_not():
    fields = {"x": OutputField(ask="p(?task, ?value)")}
    proven = [Conclusion(truth=TRUTH_TRUE, answers=[Answer(bindings={"task": "t1", "value": "high"})])]
    resent, renamed = (Task(id="t2", follows=follows, facts=[{"subject": "t1"}]) for follows in ("t1", ""))
    assert (bind_output(fields, resent, proven)["x"], output_caveats(fields, resent, proven)) == ("high", [])
    assert bind_output(fields, renamed, proven)["x"] is None
    assert "for t1, but this task's id is t2" in output_caveats(fields, renamed, proven)[0]
    resent.facts.add(subject="t2")
    assert (bind_output(fields, resent, proven)["x"], output_caveats(fields, resent, proven)) == (None, [])


def test_values_take_the_fields_type():
    assert bound(["7"], type="integer") == 7
    assert bound(["false"], type="boolean", default=True) is False
    assert bound([""], type="boolean", ask="Big(?task)") is True
    assert bound(["b", "a"], type="list") == ["a", "b"]


def test_the_earliest_proven_choice_wins():
    assert bound(["approve", "reject"], choices=["reject", "approve"]) == "reject"


@pytest.mark.parametrize(
    ("values", "field"), [(["a", "b"], {}), (["a", "z"], {"choices": ["a"]}), (["7.5"], {"type": "integer"})]
)
def test_a_proven_value_that_does_not_fit_fails_rather_than_giving_another(values, field):
    with pytest.raises(Failure, match=r"output\.x"):
        bound(values, **field)
