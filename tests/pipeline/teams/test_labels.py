import pytest

from veche_pipeline.teams.labels import Label, tally
from veche_schemas.json_form import from_dict
from veche_schemas.v1.result_pb2 import Result

RESULT = from_dict(
    {
        "status": "answered",
        "answer": "It costs 130  Euros. 仓库六点开门。",
        "claims": [{"evidence": [{"ref": "d1"}]}],
        "conclusions": [{"truth": "true"}],
        "violations": [{"reason": "late"}],
        "output": {"days": 3},
    },
    Result,
)


def test_a_result_that_meets_its_label_has_no_faults():
    label = Label(
        id="t",
        includes=["130 euros", "六点"],
        excludes=30,
        cites="d1",
        truths=[True],
        violations=["late"],
        output={"days": 3},
    )
    assert tally([label.mark(RESULT)]) == dict.fromkeys(
        ["tasks", "status", "answer", "citations", "rules", "output"], (1, 1)
    )


@pytest.mark.parametrize(
    ("expected", "check"),
    [
        ({"status": "abstained"}, "status"),
        ({"includes": ["30"]}, "answer"),
        ({"excludes": ["euros"]}, "answer"),
        ({"cites": ["d2"]}, "citations"),
        ({"truths": ["unknown"]}, "rules"),
        ({"violations": []}, "rules"),
        ({"output": {"days": 4}}, "output"),
        ({"output": {"dyas": None}}, "output"),
    ],
)
def test_each_check_can_fail(expected, check):
    counts = tally([Label(id="t", **expected).mark(RESULT)])
    assert {name for name, (good, _) in counts.items() if not good} == {"tasks", check}


def test_a_labels_field_names_may_be_in_any_case():
    assert Label.model_validate({"ID": "t1", "Includes": "six"}) == Label(id="t1", includes=["six"])
