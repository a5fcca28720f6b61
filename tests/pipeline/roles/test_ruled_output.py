"""The typed output comes with its proofs, and reads as sentences."""

import pytest

from veche_pipeline.teams.team import load_team
from veche_schemas.errors import Invalid
from veche_schemas.v1.result_pb2 import STATUS_ABSTAINED, STATUS_ANSWERED

LATE = [
    {"subject": "t1", "predicate": "a", "object": "RefundRequest"},
    {"subject": "t1", "predicate": "amount", "value": 60},
    {"subject": "t1", "predicate": "daysSinceDelivery", "value": 45},
]


@pytest.fixture
async def desk(bench):
    desk = await bench()
    desk.team = load_team("support")
    return desk


async def test_every_route_gives_the_same_proofs(desk):
    by_facts = (await desk.run("", facts=LATE)).result
    assert by_facts.output_proofs["refund"].answers[0].proof[-1].rule == "decline-late"
    assert "The refund decision of t1 is decline, by the rules decline-late" in by_facts.answer
    for route in ("rules", "single", "team"):
        result = (await desk.run("Who painted the harbour?", facts=LATE, route=route)).result
        assert dict(result.output_proofs) == dict(by_facts.output_proofs)


async def test_a_field_with_no_value_says_what_would_give_it_one(desk):
    result = (await desk.run("", facts=LATE[:2])).result
    assert result.output["refund"] is None
    assert any("daysSinceDelivery(t1" in fact for gap in result.output_proofs["refund"].gaps for fact in gap.facts)
    assert "They would if" in result.answer
    assert "?" not in result.answer


async def test_the_rules_answer_a_question_for_a_field_and_no_other(desk):
    for question, short in [("Can this be refunded?", "decline"), ("What priority does this ticket get?", "normal")]:
        result = (await desk.run(question, facts=LATE)).result
        assert (result.status, result.short_answer, [*result.caveats]) == (STATUS_ANSWERED, short, [])
    for question in ("How long does a refund take?", "Who gets the ticket?"):
        assert (await desk.run(question, facts=LATE)).result.status == STATUS_ABSTAINED


@pytest.mark.parametrize(
    ("ask", "short"), [("Late(t1)", "Yes"), ("Customer(t1)", "No"), ("Urgent(t1)", ""), ("amount(t1, ?a)", "60")]
)
async def test_one_ask_has_a_short_answer(desk, ask, short):
    assert (await desk.run("", facts=LATE, ask=[ask])).result.short_answer == short


async def test_facts_alone_are_no_task_for_a_team_without_typed_output(bench):
    with pytest.raises(Invalid, match="no typed output"):
        await (await bench()).run("", facts=LATE)
