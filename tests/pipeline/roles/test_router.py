import pytest

from tests.support.samples import task
from veche_pipeline.roles.router import choose_route
from veche_pipeline.teams.team import Team
from veche_schemas.v1.task_pb2 import ROUTE_RULES, ROUTE_SINGLE, ROUTE_TEAM

TWO = [{"text": "One."}, {"text": "Two."}]
CHAINED = "Where is the yard that built the ferry?"


@pytest.mark.parametrize(
    ("config", "fields", "route", "reason"),
    [
        ("route: team", {"ask": ["A(x)"], "route": "team"}, ROUTE_RULES, "no question"),
        ("route: team", {"question": CHAINED, "route": "single"}, ROUTE_SINGLE, "task names"),
        ("route: team", {"question": "When?"}, ROUTE_TEAM, "team names"),
        ("agents: {auditor: {duty: Check it.}}", {"question": "When?"}, ROUTE_TEAM, "duties"),
        ("", {"question": CHAINED}, ROUTE_SINGLE, "no document"),
        ("", {"question": CHAINED, "documents": TWO}, ROUTE_TEAM, "2 sources"),
        ("", {"question": "When does it open? Who has the key?", "documents": TWO}, ROUTE_TEAM, "2 parts"),
        ("", {"question": "When does the depot open?", "documents": TWO}, ROUTE_SINGLE, "one thing"),
    ],
)
def test_the_cheapest_route_that_can_answer_is_taken_with_its_reason(config, fields, route, reason):
    chosen, why = choose_route(task(**fields), [], Team.from_files("test", {"team.yaml": config.encode()}))
    assert chosen == route
    assert reason in why


async def test_a_follow_up_question_takes_its_subject_from_the_session(bench):
    documents = ["The Oslo depot closes at five. The Bergen depot closes at eight."]
    turns = [("When does the Bergen depot open?", "It closes at midnight.")]
    run = await (await bench()).run("And when does it close?", documents, turns=turns)
    assert run.result.answer == "The Bergen depot closes at eight."


async def test_parts_beyond_the_limit_are_merged_and_unknown_agents_replaced(bench):
    parts = [{"question": f"Who has key {letter}?", "agent": "intruder"} for letter in "XYZ"]
    team = await bench("{route: team, max_parts: 2, agents: {first: {rank: 1}, second: {}}}", planner={"parts": parts})
    run = await team.run("Who has the keys?", ["Ana has the keys."])
    plan = [(sent.assignment.agent, sent.assignment.question) for sent in run.sent if sent.intent == "investigate"]
    assert plan == [("first", "Who has key X?"), ("second", "Who has key Y? Who has key Z?")]
