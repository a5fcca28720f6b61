"""While the model is away, an agent with a fallback works without it, and the result says why."""

import asyncio
import itertools

import pytest

from tests.support.office import edited, open_office, team_of
from tests.support.samples import question, two_hop
from tests.support.scripted_model import refusal
from veche_pipeline.teams.team import BUNDLED, load_team
from veche_schemas.enums import short_name
from veche_schemas.json_form import from_dict
from veche_schemas.v1.task_pb2 import Task

ROLES = ("planner", "specialist", "critic", "synthesis")


def falling_back(budget="{seconds: 2}"):
    agents = ", ".join(f"{role}: {{role: {role}, fallback: true, budget: {budget}}}" for role in ROLES)
    return team_of(f"agents: {{{agents}}}")


async def hang(call):
    await asyncio.sleep(60)


@pytest.fixture(autouse=True)
def no_pause_between_tries(monkeypatch):
    monkeypatch.setattr("veche_pipeline.models.provider.backoff", lambda **_: itertools.repeat(0))


@pytest.mark.parametrize(
    ("script", "cause"),
    [(hang, "gave no reply"), (lambda _: refusal(429), "answered 429"), (lambda _: refusal(503), "answered 503")],
)
async def test_the_fallback_answers_names_the_cause_and_replays(dsn, tmp_path, script, cause):
    async with open_office(dsn, tmp_path, falling_back(), script) as office:
        result = await office.answer(question())
        assert short_name(result, "status") == "answered"
        assert f"specialist worked without its model (The model {cause}" in " ".join(result.caveats)
        assert (await office.replay("t1")).identical


async def test_only_the_first_agent_of_a_task_waits(dsn, tmp_path):
    async with open_office(dsn, tmp_path, falling_back(), lambda _: refusal(503)) as office:
        result = await office.answer(two_hop(1)[0])
        assert short_name(result, "status") == "answered"
        assert {call.role for call in office.model.calls} == {"planner"}
        assert (await office.replay(result.task_id)).identical


async def test_a_short_outage_is_waited_out(dsn, tmp_path):
    replies = iter([refusal(503) for _ in range(7)])
    async with open_office(dsn, tmp_path, falling_back("{}"), lambda _: next(replies, None)) as office:
        result = await office.answer(question())
    assert (short_name(result, "status"), [*result.caveats]) == ("answered", [])
    assert result.usage.model_calls


async def test_the_ruled_output_is_kept_when_the_budget_is_longer_than_the_deadline(dsn, tmp_path):
    team = load_team(BUNDLED / "support")
    team = edited(team, "team.yaml", "\nagents:", "\ndeadline_seconds: 8\nagents:")
    facts = [
        {"subject": "r", "predicate": "a", "object": "RefundRequest"},
        {"subject": "r", "predicate": "amount", "value": 90},
        {"subject": "r", "predicate": "daysSinceDelivery", "value": 3},
    ]
    policy = {"text": "Refunds are paid within five days.", "source": "operator"}
    task = {"tenant": "acme", "id": "r", "question": "When are refunds paid?", "facts": facts, "documents": [policy]}
    async with open_office(dsn, tmp_path, team, hang) as office:
        await office.runtime.services.models.warm()
        result = await office.answer(from_dict(task, Task))
    assert (short_name(result, "status"), result.output["refund"]) == ("answered", "approve")


async def test_without_a_fallback_the_deadline_names_the_model(dsn, tmp_path):
    async with open_office(dsn, tmp_path, team_of("deadline_seconds: 3"), lambda _: refusal(503)) as office:
        result = await office.answer(question())
    assert short_name(result, "status") == "escalated"
    assert "The specialist was still waiting for its model." in result.answer
