"""Each gate can fail, alone, and then the task is not answered and nothing is remembered."""

from tests.support.scripted_model import claim
from veche_schemas.v1.result_pb2 import STATUS_ABSTAINED, STATUS_ANSWERED, STATUS_ESCALATED

HOURS = "The depot opens at six."
QUESTION = "When does the depot open?"


def assert_stopped(run, name, score, status):
    assert {gate.name: round(gate.score, 2) for gate in run.result.gates if not gate.passed} == {name: score}
    assert run.result.status == status
    assert not run.remembered


async def test_an_answered_result_has_passed_all_four(bench):
    run = await (await bench()).run(QUESTION, [HOURS])
    assert run.result.status == STATUS_ANSWERED
    assert {gate.name: gate.passed for gate in run.result.gates} == dict.fromkeys(
        ["context_precision", "evidence_coverage", "conflict_resolution", "writeback_quality"], True
    )


async def test_context_precision_fails_when_most_evidence_is_beside_the_point(bench):
    texts = [HOURS, "Quinces are yellow.", "Mozart wrote operas."]
    team = await bench(specialist={"claims": [claim(text, "d1") for text in texts]})
    assert_stopped(await team.run(QUESTION, [" ".join(texts)]), "context_precision", 0.33, STATUS_ABSTAINED)


async def test_evidence_coverage_fails_when_most_parts_have_no_answer(bench):
    run = await (await bench()).run(f"{QUESTION} Who wrote Figaro? Which quinces are sweet?", [HOURS])
    assert_stopped(run, "evidence_coverage", 0.33, STATUS_ABSTAINED)
    assert not run.result.claims


async def test_a_part_without_an_answer_is_named_beside_the_answer(bench):
    result = (await (await bench()).run(f"{QUESTION} Who wrote Figaro?", [HOURS])).result
    assert (result.answer, result.caveats) == (HOURS, ['No supported answer to "Who wrote Figaro?"'])


async def test_conflict_resolution_fails_when_a_conflict_stays_open(bench):
    run = await (await bench("gates: {evidence_coverage: 0}")).run(QUESTION, [HOURS, "The depot opens at nine."])
    assert_stopped(run, "conflict_resolution", 0, STATUS_ESCALATED)


async def test_writeback_quality_fails_when_the_input_does_not_support_the_proposals(bench):
    example = {"kind": "preference", "key": "seat", "text": "The user likes aisle seats."}
    reply = {"claims": [claim(HOURS, "d1")], "memories": [example]}
    team = await bench("gates: {writeback_quality: 0.5}", specialist=reply)
    assert_stopped(await team.run(QUESTION, [HOURS]), "writeback_quality", 0, STATUS_ABSTAINED)
