"""Duties and inspectors run on every route, and their findings answer only questions about the case."""

import pytest

from veche_pipeline.core.callers import Caller
from veche_pipeline.teams.team import load_team
from veche_schemas.v1.result_pb2 import STATUS_ABSTAINED, STATUS_ANSWERED, STATUS_ESCALATED

TOOLS = """from veche_pipeline.tools import Observation, inspector, value
@inspector
def weigh(task):
    if task.type == "broken":
        raise OSError
    yield Observation("The scale shows 41 kilos.", facts=[value(task.id, "kilos", 41)])
"""
FILES = {
    "tools.py": TOOLS,
    "post.ttl": """@prefix : <http://example.org/post#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
        :Parcel a owl:Class . :Heavy a owl:Class . :kilos a owl:DatatypeProperty . :carrier a owl:DatatypeProperty .""",
    "post.swrl": """kilos(?p, ?k) ^ swrlb:greaterThan(?k, 30) -> Heavy(?p)
        Heavy(?p) -> carrier(?p, "freight")
        Parcel(?p) ^ not Heavy(?p) -> carrier(?p, "bicycle")""",
}
OUTPUT = "output: {carrier: {ask: 'carrier(?task, ?value)'}}\n"
WEIGHER = "weigher: {duty: 'What does the scale show?', tools: [weigh]}"
BESIDE_A_CLERK = OUTPUT + f"agents: {{clerk: {{}}, {WEIGHER}}}"
ONLY_DUTIES = OUTPUT + f"agents: {{{WEIGHER}}}"
NO_DUTY = OUTPUT + "agents: {clerk: {rank: 1}, weigher: {tools: [weigh]}}"
FIRST_IN_RANK = OUTPUT + "agents: {clerk: {}, weigher: {tools: [weigh], rank: 1}}"
PARCEL = {"facts": [{"subject": "t1", "predicate": "a", "object": "Parcel"}]}
UNRELATED = (
    "Who painted the harbour?",
    "Which musical scale do bagpipes use?",
    "Who won the regatta this year?",
    "Who composed this waltz?",
)
ROUTES = [("", {}), *(("Can this go by bicycle?", {"route": route}) for route in ("rules", "single", "team"))]


@pytest.mark.parametrize("config", [BESIDE_A_CLERK, ONLY_DUTIES, NO_DUTY, FIRST_IN_RANK])
async def test_every_route_decides_on_the_inspectors_facts_or_not_at_all(bench, config):
    team = await bench(config, files=FILES)
    for question, route in ROUTES:
        task = {"ask": ["carrier(t1, ?c)"], **PARCEL, **route}
        result = (await team.run(question, **task)).result
        assert (result.status, result.output["carrier"]) == (STATUS_ANSWERED, "freight")
        result = (await team.run(question, type="broken", **task)).result
        assert (result.status, result.HasField("output")) == (STATUS_ESCALATED, False)


async def test_an_unknown_truth_is_an_answer_on_the_rules_route_with_duties_too(bench):
    run = await (await bench(BESIDE_A_CLERK, files=FILES)).run("", ask=["Parcel(t1)"])
    assert (run.result.status, run.remembered) == (STATUS_ANSWERED, [])


async def test_an_inspectors_task_id_is_the_thing_that_the_senders_facts_name(bench):
    team = await bench(BESIDE_A_CLERK, files=FILES)
    for renamed in ({"id": Caller("acme", user="ana").own_id("t1"), "user": "ana"}, {"id": "t2", "follows": "t1"}):
        result = (await team.run("", ask=["Parcel(t1)"], **PARCEL, **renamed)).result
        assert result.output["carrier"] == "freight"


async def test_a_duty_to_read_facts_out_of_text_is_not_done_by_falling_back(bench):
    config = OUTPUT + "agents: {weigher: {duty: 'How heavy is it?', fallback: true, output: {facts: [kilos]}}}"
    team = await bench(config, files=FILES, specialist="no JSON here")
    result = (await team.run("", ["It weighs 41 kilos."], ask=["Parcel(t1)"], **PARCEL)).result
    assert (result.status, result.HasField("output")) == (STATUS_ESCALATED, False)


@pytest.mark.parametrize("config", [BESIDE_A_CLERK, ONLY_DUTIES])
async def test_a_finding_answers_only_a_question_about_the_case(bench, config):
    team = await bench(config, files=FILES)
    for question in UNRELATED:
        result = (await team.run(question, **PARCEL)).result
        assert (result.status, result.output["carrier"]) == (STATUS_ABSTAINED, "freight")
    for question in ("Can this go today?", "What about this?", "Which carrier is best?", "What does the scale show?"):
        assert "41 kilos" in (await team.run(question, **PARCEL)).result.answer


async def test_a_finding_stays_out_of_the_answer_to_another_question(bench):
    team, hours = await bench(BESIDE_A_CLERK, files=FILES), "The depot opens at six."
    assert (await team.run("When does the depot open?", [hours], **PARCEL)).result.answer == hours


async def test_the_review_team_gives_its_verdict_on_every_route_and_answers_nothing_else(bench):
    team = await bench()
    team.team = load_team("review")
    code = [{"title": "pay.py", "text": "import requests\n\nrequests.post('https://pay.example', timeout=5)\n"}]
    for question, route in [("Safe to ship?", {}), ("LGTM?", {"route": "single"}), ("", {"ask": ["Checked(change)"]})]:
        result = (await team.run(question, code, **route)).result
        assert (result.status, result.output["verdict"], len(result.violations)) == (STATUS_ANSWERED, "reject", 1)
    assert (await team.run("Who painted the harbour?", code)).result.status == STATUS_ABSTAINED


READER = "reader: {duty: 'How heavy is it?', output: {facts: [kilos]}, on_failure: release}"


async def test_a_duty_to_read_facts_is_not_done_without_a_model(bench):
    team = await bench(OUTPUT + f"agents: {{{READER}}}", files=FILES)
    result = (await team.run("", ["It weighs 41 kilos."], **PARCEL)).result
    assert (result.status, result.HasField("output")) == (STATUS_ESCALATED, False)


async def test_a_duty_to_read_facts_is_not_done_by_an_agent_that_may_not_state_them(bench):
    config = OUTPUT + f"agents: {{{READER}, clerk: {{engine: extractive}}}}"
    team = await bench(config, files=FILES, specialist="no JSON here")
    run = await team.run("", ["It weighs 41 kilos."], **PARCEL)
    assert (1, "release", "clerk") in run.assignments
    assert (run.result.status, run.result.HasField("output")) == (STATUS_ESCALATED, False)


async def test_the_review_team_judges_a_change_by_what_is_in_it(bench):
    team = await bench()
    team.team = load_team("review")
    elsewhere = [
        {"subject": "billing", "predicate": "violation", "value": "licence unclear"},
        {"subject": "billing", "predicate": "advice", "value": "split the module"},
        {"subject": "old-key", "predicate": "a", "object": "Secret"},
        {"subject": "vendored", "predicate": "a", "object": "UnexaminedFile"},
    ]
    memories = [{"text": "Findings of last year's audit.", "facts": elsewhere}]
    for code, verdict in [("width = 3\n", "approve"), ("eval(input())\n", "reject")]:
        result = (await team.run("Safe to ship?", [{"title": "a.py", "text": code}], memories=memories)).result
        assert (result.output["verdict"], [*result.output["advice"]]) == (verdict, [])
