"""Several teams and their shadows, over HTTP and MCP."""

from contextlib import asynccontextmanager

from tests.support.deployment import until
from tests.support.server import fact, mcp_client, ok, refused, served
from tests.support.two_teams import small_team, team_folder, value
from veche_consumers.settings import Settings
from veche_pipeline.database.pool import connect
from veche_pipeline.ledger.shadows import Shadows
from veche_pipeline.ledger.team_versions import TeamVersions

TRAVEL = small_team("travel", "travel", limit=500)
REFUSAL = 'beyond: amount(?c, ?a) ^ ?a > 200 -> verdict(?c, "refuse")\n'


@asynccontextmanager
async def two_teams(dsn, tmp_path):
    """The default team pays up to 100, and the team `travel` up to 500."""
    settings = Settings(postgres=dsn, data=tmp_path, team=team_folder(tmp_path / "desk", "desk"), sweep_seconds=0.1)
    async with served(settings) as tenant, connect(dsn, connections=2) as pool:
        tenant.teams, tenant.shadows = TeamVersions(pool, TRAVEL, pinned=False), Shadows(pool)
        await tenant.teams.activate(TRAVEL, actor="ines")
        yield tenant


def claim(id, amount, **fields):
    return {"id": id, "facts": [value(id, "amount", amount)]} | fields


async def test_a_task_a_check_and_an_agent_each_pick_their_team(dsn, tmp_path):
    async with two_teams(dsn, tmp_path) as acme:
        client = await acme.operator()
        assert ok(await client.post("/v1/tasks", json=claim("a", 300)))["output"] == {"verdict": "refer"}
        result = ok(await client.post("/v1/tasks", json=claim("b", 300, team="travel")))
        assert (result["team"], result["output"]) == ("travel", {"verdict": "pay"})
        check = {"facts": [value("c", "amount", 300)], "ask": ['verdict(c, "pay")'], "team": "travel"}
        assert ok(await client.post("/v1/check", json=check))["conclusions"][0]["truth"] == "TRUTH_TRUE"
        async with mcp_client(client) as agent:
            answer = await agent.call_tool("ask", claim("d", 300, team="travel"))
            assert answer.structured_content["output"] == {"verdict": "pay"}
            listed = {tool.name: tool.description for tool in (await agent.list_tools()).tools}
            assert "The team travel" in listed["check_rules"]
        response = await client.post("/v1/tasks", json=claim("e", 300, team="trave"))
        assert refused(response) == (422, "team")
        assert "default, travel" in response.json()["detail"]


async def test_a_teams_page_has_its_rules_its_words_and_who_activated_it(dsn, tmp_path):
    async with two_teams(dsn, tmp_path) as acme:
        client = await acme.client()
        await acme.teams.activate(newer := small_team("travel", "travel", limit=600), actor="omar")
        await until(lambda: _has_version(client, newer))
        assert [team["name"] for team in ok(await client.get("/v1/teams"))["teams"]] == ["default", "travel"]
        detail = ok(await client.get("/v1/teams/travel"))
        assert (detail["summary"]["actor"], [field["name"] for field in detail["output"]]) == ("omar", ["verdict"])
        assert [(rule["name"], "600" in rule["text"]) for rule in detail["rules"]] == [("within", True)]
        assert {term["name"]: term["iri"] for term in detail["properties"]}[
            "grade"
        ] == "https://example.org/staff#grade"
        history = ok(await client.get("/v1/teams/travel/history"))["activations"]
        assert [(each["version"], each["actor"]) for each in history] == [
            (newer.version, "omar"),
            (TRAVEL.version, "ines"),
        ]
        assert refused(await client.get("/v1/teams/nobody")) == (404, "name")


async def _has_version(client, team):
    return team.version in (await client.get("/v1/teams")).text


async def test_a_key_for_one_team_uses_it_unasked_and_learns_nothing_of_another(dsn, tmp_path):
    async with two_teams(dsn, tmp_path) as acme:
        everyone, client = await acme.operator(), await acme.operator(teams=["travel"])
        ok(await everyone.post("/v1/tasks", json=claim("desks", 30)))
        theirs = ok(await everyone.post("/v1/memories", json=fact("The desk closes at five.")))
        assert ok(await client.post("/v1/tasks", json=claim("trip", 300)))["team"] == "travel"
        assert [each["task_id"] for each in ok(await client.get("/v1/tasks"))["tasks"]] == ["trip"]
        me = ok(await client.get("/v1/me"))
        assert (me["teams"], me["team_version"]) == (["travel"], TRAVEL.version)
        assert [team["name"] for team in ok(await client.get("/v1/teams"))["teams"]] == ["travel"]
        for place in ("tasks/desks", "tasks/desks/trace", "teams/default", "teams/default/differences"):
            assert refused(await client.get(f"/v1/{place}"))[0] == 404
        for place, body in [("tasks", claim("x", 1)), ("memories", fact("A.")), ("recall", {"question": "Who?"})]:
            assert refused(await client.post(f"/v1/{place}", json=body | {"team": "default"})) == (422, "team")
        assert refused(await client.post("/v1/memory-commands", json={"retract": {"id": theirs["id"]}}))[0] == 403


async def test_a_shadows_differences_come_with_both_proofs_and_only_to_who_may_read_the_task(dsn, tmp_path):
    async with two_teams(dsn, tmp_path) as acme:
        await acme.teams.store(stricter := small_team("travel", "travel", limit=200, rules=REFUSAL))
        await acme.shadows.start(stricter, actor="omar")
        client = await acme.operator()
        for id, amount, user in [("a", 100, "ana"), ("b", 300, "ana"), ("c", 400, "ben")]:
            result = ok(await client.post("/v1/tasks", json=claim(id, amount, team="travel", user=user)))
            assert result["output"] == {"verdict": "pay"}

        async def counts(client):
            shadow = ok(await client.get("/v1/teams/travel"))["summary"]["shadow"]
            return not shadow["waiting"] and (shadow["same"], shadow["different"])

        assert await until(lambda: counts(client)) == (1, 2)
        first = ok(await client.get("/v1/teams/travel/differences?limit=1"))
        second = ok(await client.get(f"/v1/teams/travel/differences?limit=1&after={first['next']}"))
        assert ([page["differences"][0]["task_id"] for page in (first, second)], second["next"]) == (["c", "b"], "")
        (found,) = first["differences"]
        assert (found["changes"], found["shadow"]["output"]) == (["output"], {"verdict": "refuse"})
        assert "within" in str(found["live"]["output_proofs"])
        assert "beyond" in str(found["shadow"]["output_proofs"])

        for grants, tasks, numbers in [({"user": "ana"}, ["b"], (1, 1)), ({"tenant": "globex"}, [], (0, 0))]:
            other = await acme.client(**grants)
            page = ok(await other.get("/v1/teams/travel/differences"))
            assert ([each["task_id"] for each in page["differences"]], await counts(other)) == (tasks, numbers)
        assert refused(await (await acme.client(clearance="public")).get("/v1/teams/travel/differences"))[0] == 403
