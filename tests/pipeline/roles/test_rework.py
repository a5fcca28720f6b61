"""No task goes round for ever, and a failure ends as its agent's contract says."""

import asyncio
from itertools import count

import pytest

from tests.support.scripted_model import claim
from veche_pipeline.teams.team import load_team
from veche_schemas.v1.error_pb2 import ERROR_CODE_DEADLINE, ERROR_CODE_MODEL
from veche_schemas.v1.result_pb2 import STATUS_ABSTAINED, STATUS_ANSWERED, STATUS_ESCALATED, STATUS_FAILED

HOURS = "The depot opens at six."
QUESTION = "When does the depot open?"
WRONG = {"claims": [claim("The depot opens at ten.", "d1", HOURS)]}


async def never(call):
    await asyncio.Event().wait()


async def test_rejected_work_goes_back_to_its_agent_with_the_objection(bench):
    team = await bench("route: team", specialist=lambda call: None if call.data.get("objections") else WRONG)
    run = await team.run(QUESTION, [HOURS])
    assert run.assignments == [(0, "investigate", "specialist"), (1, "rework", "specialist")]
    assert [(given.agent, given.part) for given in run.critiques[0].rework] == [("specialist", 1)]
    assert run.result.answer == HOURS


@pytest.mark.parametrize(("grounding", "passes"), [("checked", 2), ("verbatim", 1)])
async def test_the_single_route_sends_a_conclusion_back_at_most_once(bench, grounding, passes):
    run = await (await bench(f"{{route: single, grounding: {grounding}}}", specialist=WRONG)).run(QUESTION, [HOURS])
    assert (len(run.assignments), run.result.status) == (passes, STATUS_ABSTAINED)


async def test_an_agent_that_repeats_itself_is_relieved_by_the_next_with_what_was_tried(bench):
    config = "{route: team, rework_rounds: 10, agents: {stubborn: {rank: 1}, fresh: {engine: extractive}}}"
    run = await (await bench(config, specialist=WRONG)).run(QUESTION, [HOURS])
    assert run.assignments == [(0, "investigate", "stubborn"), (1, "rework", "stubborn"), (2, "release", "fresh")]
    tried = next(sent.assignment.tried for sent in run.sent if sent.intent == "release")
    assert [(attempt.agent, attempt.outcome) for attempt in tried] == [("stubborn", "Of its claims, 0 of 1 stand.")] * 2
    assert run.result.answer == HOURS


async def test_work_is_not_handed_back_and_forth_between_agents(bench):
    team = await bench("{route: team, rework_rounds: 10, agents: {one: {}, other: {}}}", specialist=WRONG)
    run = await team.run(QUESTION, [HOURS])
    assert [agent for _, _, agent in run.assignments] == ["one", "one", "other"]
    assert run.result.status == STATUS_ABSTAINED


@pytest.mark.parametrize(("concern", "status"), [("coverage", STATUS_ABSTAINED), ("risk", STATUS_ESCALATED)])
async def test_a_critic_that_never_accepts_ends_the_task_at_its_rounds(bench, concern, status):
    turn = count()
    notes = [f"The depot opens gate {letter}." for letter in "ABCD"]
    team = await bench(
        "{route: team, rework_rounds: 2}",
        specialist=lambda call: {"claims": [claim(notes[len(call.data.get("tried", ()))], "d1")]},
        critic=lambda call: {"objections": [{"concern": concern, "detail": f"Xyzzy {next(turn)}"}]},
    )
    run = await team.run(QUESTION, ["\n\n".join(notes)])
    assert (len(run.critiques), run.result.status) == (3, status)
    assert "Xyzzy" not in str(run.result)


async def test_a_critics_objection_drops_the_claim_that_it_names(bench):
    both = {"claims": [claim(HOURS, "d1"), claim("The depot is red.", "d1")]}
    team = await bench(specialist=both, critic={"objections": [{"concern": "evidence", "claim": 2, "detail": "No."}]})
    assert (await team.run(QUESTION, [f"{HOURS} The depot is red."], route="team")).result.answer == HOURS


@pytest.mark.parametrize(
    ("on_failure", "status"), [("release", STATUS_ANSWERED), ("escalate", STATUS_ESCALATED), ("fail", STATUS_FAILED)]
)
async def test_a_part_past_its_deadline_ends_as_its_contract_says(bench, on_failure, status):
    slow = f"slow: {{rank: 1, budget: {{seconds: 0.05}}, on_failure: {on_failure}}}"
    team = await bench(f"{{route: team, agents: {{{slow}, spare: {{engine: extractive}}}}}}", specialist=never)
    run = await team.run(QUESTION, [HOURS])
    assert next(sent.finding.error.code for sent in run.sent if sent.HasField("finding")) == ERROR_CODE_DEADLINE
    assert run.result.status == status


async def test_a_failure_is_not_passed_off_as_an_abstention(bench):
    result = (await (await bench(specialist="no JSON here")).run(QUESTION, [HOURS])).result
    assert (result.status, result.error.code) == (STATUS_FAILED, ERROR_CODE_MODEL)


@pytest.mark.parametrize("role", ["planner", "critic", "synthesis"])
@pytest.mark.parametrize(("on_failure", "status"), [("release", STATUS_ANSWERED), ("escalate", STATUS_ESCALATED)])
async def test_the_other_roles_follow_their_contracts_too(bench, role, on_failure, status):
    agents = f"first: {{role: {role}, rank: 1, on_failure: {on_failure}}}, spare: {{role: {role}, engine: extractive}}"
    team = await bench(f"{{route: team, agents: {{{agents}}}}}", **{role: "no JSON here"})
    assert (await team.run(QUESTION, [HOURS])).result.status == status


@pytest.mark.parametrize("role", ["planner", "specialist", "critic", "synthesis"])
@pytest.mark.parametrize("reply", ["no JSON here", never], ids=["unusable", "late"])
async def test_an_agent_with_a_fallback_works_on_without_its_model(bench, role, reply):
    seconds = 0.05 if reply is never else 60
    team = await bench(
        f"{{route: team, agents: {{{role}: {{fallback: true, budget: {{seconds: {seconds}}}}}}}}}", **{role: reply}
    )
    result = (await team.run(QUESTION, [HOURS])).result
    assert (result.status, result.answer) == (STATUS_ANSWERED, HOURS)
    told = [caveat.partition(" (")[0] for caveat in result.caveats]
    assert told == [f"{role} worked without its model"]


async def test_a_fallback_does_not_hide_a_broken_inspector(bench):
    tools = "from veche_pipeline.tools import inspector\n@inspector\ndef broken(task):\n    raise OSError\n"
    config = "agents: {clerk: {duty: Check it., tools: [broken], fallback: true}}"
    team = await bench(config, files={"tools.py": tools}, specialist="no JSON here")
    assert (await team.run(QUESTION, [HOURS])).result.status == STATUS_ESCALATED


@pytest.mark.parametrize("name", ["support", "research", "review"])
async def test_a_bundled_team_answers_though_its_model_fails_in_every_role(bench, name):
    team = await bench(**dict.fromkeys(["planner", "specialist", "critic", "synthesis"], "no JSON here"))
    team.team = load_team(name)
    question = "Can this be merged?" if name == "review" else QUESTION
    result = (await team.run(question, [HOURS, {"title": "a.py", "text": "x = 1"}], route="team")).result
    assert result.status == STATUS_ANSWERED
    assert "worked without its model" in result.caveats[0]
