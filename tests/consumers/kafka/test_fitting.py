from hypothesis import given, settings
from hypothesis import strategies as st

from veche_consumers.kafka.fitting import fit
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED, Result
from veche_schemas.v1.rules_pb2 import TRUTH_TRUE

LIMIT = 6000


def result(asks, answers, claims, words):
    made = Result(task_id="t1", tenant="acme", status=STATUS_ANSWERED, answer="größe " * words)
    for n in range(asks):
        bound = [{"bindings": {"x": str(k)}, "proof": [{"fact": "A(x)" * 20}]} for k in range(answers)]
        made.conclusions.add(ask=f"A{n}(?x)", truth=TRUTH_TRUE, answers=bound)
    for _ in range(claims):
        made.claims.add(text="claim " * words)
    return made


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 20), st.integers(0, 200), st.integers(0, 20), st.integers(0, 3000))
def test_a_cut_result_fits_says_so_and_keeps_every_verdict(asks, answers, claims, words):
    whole = result(asks, answers, claims, words)
    value = fit(result(asks, answers, claims, words), LIMIT)
    cut = Result.FromString(value)

    assert len(value) <= LIMIT
    assert value == fit(Result.FromString(whole.SerializeToString()), LIMIT)
    assert cut.truncated == (cut != whole) == (whole.ByteSize() > LIMIT)
    assert (cut.task_id, cut.status) == ("t1", STATUS_ANSWERED)
    assert [(each.ask, each.truth) for each in cut.conclusions] == [
        (each.ask, each.truth) for each in whole.conclusions
    ]


def test_the_proofs_of_the_output_go_last_unless_they_alone_are_too_large():
    large = result(5, 100, 10, 500)
    for name, steps in (("decision", 30), ("total", 3000)):
        large.output[name] = "pay"
        large.output_proofs[name].answers.add(proof=[{"fact": "A(x)" * 20}] * steps)
    cut = Result.FromString(fit(large, LIMIT))
    assert cut.ByteSize() <= LIMIT
    assert {name: len(each.answers[0].proof) for name, each in cut.output_proofs.items()} == {"decision": 30}
    assert (cut.output["total"], bool(cut.answer)) == ("pay", True)
