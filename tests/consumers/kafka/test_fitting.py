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
