from dataclasses import replace

import pytest

from tests.support.office import open_office, team_of
from tests.support.samples import task
from tests.support.scripted_model import claim
from veche_pipeline.roles.critic import review
from veche_pipeline.roles.performing import ROLES
from veche_schemas.enums import short_name
from veche_schemas.v1.critique_pb2 import CONCERN_RISK
from veche_schemas.v1.result_pb2 import RESOLUTION_RULES, STATUS_ANSWERED, STATUS_ESCALATED

SIX, NINE = "The depot opens at six.", "The depot opens at nine."
QUESTION = "When does the depot open?"
BIRDS = {
    "birds.ttl": """@prefix : <urn:birds#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
        :Bird a owl:Class . :Flier a owl:Class . :Flightless a owl:Class ; owl:disjointWith :Flier .
        :Flier <http://www.w3.org/2004/02/skos/core#altLabel> "flies" , "takes wing" .
        :ostrich a :Bird, :Flightless .""",
    "birds.swrl": 'grounded: Flier(?x) ^ not Bird(?x) -> violation(?x, "only birds may fly")',
}


def settled(run):
    return [(short_name(found, "resolution"), found.claims[0].text) for found in run.result.conflicts]


@pytest.mark.parametrize(
    ("sources", "resolution"),
    [
        ({"documents": [SIX, {"text": NINE, "source": "operator"}]}, "trust"),
        ({"documents": [SIX, SIX, SIX, {"text": NINE, "source": "user"}]}, "trust"),
        ({"documents": [SIX, NINE, f"Welcome. {NINE}"]}, "corroboration"),
        (
            {
                "memories": [
                    {"text": SIX, "observed_at": "2026-01-01T00:00:00Z"},
                    {"text": NINE, "observed_at": "2026-02-01T00:00:00Z"},
                ]
            },
            "recency",
        ),
    ],
)
@pytest.mark.parametrize("route", ["single", "team"])
async def test_a_conflict_is_settled_by_a_stated_rule(bench, sources, resolution, route):
    run = await (await bench()).run(QUESTION, route=route, **sources)
    dated = f"{NINE} (as of 2026-02-01)\nEarlier: {SIX} (as of 2026-01-01)"
    assert run.result.answer == (dated if resolution == "recency" else NINE)
    assert settled(run) == [(resolution, NINE)]


@pytest.mark.parametrize(
    ("question", "documents"),
    [
        (QUESTION, [SIX, NINE]),
        (QUESTION, [SIX, SIX, NINE]),
        ("Are dogs allowed?", ["Dogs are allowed in the office.", "Dogs aren't allowed in the office."]),
        ("Where is the head office?", ["The head office is in Berlin.", "The head office is in Paris."]),
        ("When did the bridge open?", ["The bridge opened in May 1932.", "The bridge opened to traffic in 1936."]),
        ("仓库几点开门？", ["仓库6点开门。", "仓库9点开门。"]),
    ],
)
async def test_a_conflict_that_nothing_settles_goes_to_a_person(bench, question, documents):
    run = await (await bench()).run(question, documents)
    assert run.result.status == STATUS_ESCALATED
    assert [resolution for resolution, _ in settled(run)] == ["open"]
    assert documents[0] in run.result.answer
    assert documents[-1] in run.result.answer


@pytest.mark.parametrize(
    ("question", "documents"),
    [
        (QUESTION, ["The depot opens at six on Mondays.", "The depot opens at nine on Sundays."]),
        (QUESTION, [SIX, "The depot opens at 6."]),
        (QUESTION, ["The Oslo depot opens at six.", "The Bergen depot opens at nine."]),
        ("Which crates hold quinces?", ["Crate 2 holds quinces.", "Crate 3 holds quinces."]),
        ("What does the shop sell?", ["The shop sells bread.", "The shop sells cheese."]),
        (
            "What is the population?",
            [
                {"title": town, "text": f"{town} is a town. The population is {count} people."}
                for town, count in [("Eidsvik", 900), ("Skarra", 400)]
            ],
        ),
    ],
)
async def test_statements_about_different_things_do_not_conflict(bench, question, documents):
    result = (await (await bench()).run(question, documents)).result
    assert (result.status, len(result.claims), len(result.conflicts)) == (STATUS_ANSWERED, 2, 0)


@pytest.mark.parametrize("arrival", [list, lambda sent: sent[::-1]])
async def test_specialists_who_disagree_get_the_work_back_once_and_then_rank_decides(bench, monkeypatch, arrival):
    def one_side(call):
        if call.data.get("disputed"):  # Withdrawing a claim does not make the conflict go away.
            return {"claims": []}
        return {"claims": [claim(NINE, "d2") if "late" in call.data["assignment"] else claim(SIX, "d1")]}

    parts = [{"question": "Is it early?", "agent": "junior"}, {"question": "Is it late?", "agent": "senior"}]
    config = "{route: team, rework_rounds: 1, agents: {junior: {}, senior: {rank: 1}}}"
    team = await bench(config, planner={"parts": parts}, specialist=one_side)
    monkeypatch.setitem(ROLES, "critic", lambda step: review(replace(step, history=arrival(step.history))))
    run = await team.run(QUESTION, [SIX, NINE])
    assert run.assignments[2:] == [(1, "rework", "junior"), (1, "rework", "senior")]
    assert settled(run) == [("rank", NINE)]
    assert (run.result.status, run.result.answer) == (STATUS_ANSWERED, NINE)


async def test_the_rules_overrule_a_document(bench):
    run = await (await bench(files=BIRDS)).run("Do all birds fly?", ["All birds fly."], ask=["Bird(?x) -> Flier(?x)"])
    assert (
        run.result.answer
        == "It is false that whenever something is classed as bird, it is classed as flier: it fails for ostrich."
    )
    assert settled(run) == [("rules", "All birds fly.")]


async def test_the_rules_overrule_by_any_label_of_a_class(bench):
    team = await bench(files=BIRDS)
    run = await team.run("Does the ostrich take wing?", ["The ostrich takes wing."], ask=["Flier(ostrich)"])
    assert settled(run) == [("rules", "The ostrich takes wing.")]


async def test_a_violation_in_a_models_facts_reaches_the_critique_and_the_result(bench):
    reply = {"claims": [claim("Rex flies.", "d1")], "facts": [{"subject": "rex", "predicate": "a", "object": "Flier"}]}
    team = await bench("agents: {reader: {output: {facts: [Flier]}}}", files=BIRDS, specialist=reply)
    run = await team.run("Does Rex fly?", ["Rex flies."])
    assert [found.reason for found in run.result.violations] == ["only birds may fly"]
    assert run.result.answer.startswith("Violation by rex")
    assert [found.concern for found in run.critiques[0].objections] == [CONCERN_RISK]


async def test_facts_that_clash_between_specialists_set_the_lower_ranked_aside(bench):
    def reply(call):
        kind, text = ("Flier", "Tweety flies.") if "up" in call.data["assignment"] else ("Flightless", "Tweety walks.")
        return {"claims": [claim(text, "d1")], "facts": [{"subject": "tweety", "predicate": "a", "object": kind}]}

    config = """{route: team, rework_rounds: 0, agents: {
        junior: {output: {facts: [Flier]}}, senior: {rank: 1, output: {facts: [Flightless]}}}}"""
    parts = [{"question": "up", "agent": "junior"}, {"question": "down", "agent": "senior"}]
    team = await bench(config, files=BIRDS, planner={"parts": parts}, specialist=reply)
    result = (await team.run("How does Tweety travel?", ["Tweety flies. Tweety walks."])).result
    assert result.answer == "Tweety walks."
    assert [found.resolution for found in result.conflicts] == [RESOLUTION_RULES]


async def test_each_constraint_in_the_context_is_a_risk_and_a_caveat(bench):
    run = await (await bench()).run(QUESTION, [SIX], memories=[{"kind": "constraint", "text": "Promise nothing."}])
    assert run.result.caveats == ["The constraint m1 applies: Promise nothing."]
    assert [(found.concern, found.detail) for found in run.critiques[0].objections] == [
        (CONCERN_RISK, run.result.caveats[0])
    ]


async def test_a_constraint_dated_in_the_future_wins_no_conflict_by_being_written_last(dsn, tmp_path):
    async with open_office(dsn, tmp_path, team_of(), with_model=False) as office:
        await office.remember("a", "The gate must close at nine.", kind="constraint", observed_at="2024-01-01")
        await office.remember("b", "The gate must close at six.", kind="constraint", observed_at="2204-01-01")
        result = await office.answer(task(question="When must the gate close?"))
        assert result.answer == "The gate must close at nine."
