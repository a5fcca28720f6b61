import pytest
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.struct_pb2 import Struct

from veche_ontology import ProbeResult, Verdict
from veche_pipeline.teams.output import OutputField, bind_output
from veche_schemas.errors import Failure
from veche_schemas.v1.rules_pb2 import TRUTH_TRUE, TRUTH_UNKNOWN, Answer, Conclusion


def bound(values, *, ask="p(?task, ?value)", others=(), left_out=(), **field):
    """The field's value when the rules prove `values`, and a model wants another."""
    answers = [Answer(bindings={"value": value}) for value in values]
    probed = ProbeResult(Conclusion(truth=TRUTH_TRUE if answers else TRUTH_UNKNOWN, answers=answers), others)
    proposed = ParseDict({"x": "the model's", "y": "not a field"}, Struct())
    verdict = Verdict([], [], left_out=left_out, probed=[probed])
    output = bind_output({"x": OutputField(ask=ask, **field)}, verdict, proposed=proposed)
    assert [*output] == ["x"]
    return MessageToDict(output)["x"]


def test_the_rules_alone_fill_a_field_with_an_ask():
    assert bound(["high"]) == "high"
    assert bound([]) is None
    assert bound([], default="low") == "low"


@pytest.mark.parametrize("doubt", [{"others": ["t9"]}, {"left_out": ["memory m has a fact that cannot be used"]}])
@pytest.mark.parametrize("field", [{"default": "low"}, {"type": "list"}])
def test_no_default_stands_in_for_a_value_that_the_rules_may_have_missed(doubt, field):
    assert bound([], **doubt) is None
    with pytest.raises(Failure, match=r"output\.x"):
        bound([], **doubt, **field)


def test_values_take_the_fields_type():
    assert bound(["7"], type="integer") == 7
    assert bound(["false"], type="boolean", default=True) is False
    assert bound([""], type="boolean", ask="Big(?task)") is True
    assert bound(["a", "b"], type="list") == ["a", "b"]


@pytest.mark.parametrize(
    ("digits", "type_", "expected"),
    [
        ("9007199254740992", "integer", 2**53),
        ("-9007199254740993", "integer", "-9007199254740993"),
        ("100000000000000000000", "number", "100000000000000000000"),
        ("19.99", "number", 19.99),
        ("0.123456789012345678", "number", "0.123456789012345678"),
        ("0." + "3" * 50, "number", 1 / 3),
    ],
)
def test_a_number_that_a_double_would_change_comes_out_as_its_digits(digits, type_, expected):
    assert bound([digits], type=type_) == expected


def test_the_earliest_proven_choice_wins():
    assert bound(["approve", "reject"], choices=["reject", "approve"]) == "reject"


@pytest.mark.parametrize(
    ("values", "field"), [(["a", "b"], {}), (["a", "z"], {"choices": ["a"]}), (["7.5"], {"type": "integer"})]
)
def test_a_proven_value_that_does_not_fit_fails_rather_than_giving_another(values, field):
    with pytest.raises(Failure, match=r"output\.x"):
        bound(values, **field)
