"""What-if reuses a recorded reply only where the agent would be asked the same."""

from tests.support.office import edited, open_office, team_of
from tests.support.samples import question, ticket
from tests.support.scripted_model import calls_tool, claim
from veche_consumers.cli.sandboxing import replayer_of
from veche_pipeline.teams.team import BUNDLED, load_team


async def under(office, candidate):
    """The result, and the roles whose model was asked anew."""
    asked = len(office.model.calls)
    result, _ = await replayer_of(office.runtime).under(candidate, await office.trace("t1"))
    return result, {call.role for call in office.model.calls[asked:]}


async def test_new_findings_are_reviewed_and_written_up_anew(dsn, tmp_path):
    team = team_of("agents: {specialist: {objective: Find the hours.}}")
    async with open_office(dsn, tmp_path, team) as office:
        documents = [{"id": "hours", "text": "The depot opens at six. On Sundays the depot opens at nine."}]
        assert "six" in (await office.answer(question(route="team", documents=documents))).answer
        assert (await under(office, team))[1] == set()
        sundays = {"claims": [claim("On Sundays the depot opens at nine.", "hours")]}
        office.model.script = lambda call: sundays if call.role == "specialist" else None
        result, asked = await under(office, edited(team, "team.yaml", "hours", "Sunday hours"))
    assert {"specialist", "synthesis"} <= asked
    assert "planner" not in asked
    assert result.answer == "On Sundays the depot opens at nine."


async def test_another_context_gets_new_replies(dsn, tmp_path):
    async with open_office(dsn, tmp_path, team_of()) as office:
        await office.remember("hours", "The depot opens at six.")
        await office.remember("gate", "The depot gate is on the north side.")
        assert len((await office.answer(question(documents=[]))).context.included) == 2
        assert (await under(office, team_of("memory: {procedure_passes: 4}")))[1] == set()
        assert "specialist" in (await under(office, team_of("memory: {limit: 1}")))[1]


async def test_an_agent_that_asked_the_rules_hears_the_candidates_verdict(dsn, tmp_path):
    def script(call):
        if "ask_rules" in str(call.body.get("tools")) and not call.turn:
            return calls_tool("ask_rules", asks=["priority(t, ?p)"])
        return None

    team = load_team(BUNDLED / "support")
    async with open_office(dsn, tmp_path, team, script) as office:
        await office.answer(ticket(question="How urgent is the outage?", route="single"))
        assert (await under(office, edited(team, "support.swrl", "500", "200")))[1] == set()
        assert "specialist" in (await under(office, edited(team, "support.swrl", '"high"', '"highest"')))[1]
