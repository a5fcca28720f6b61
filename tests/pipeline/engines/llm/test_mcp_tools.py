"""An agent's use of the tools of a real MCP server."""

import json
import os
from dataclasses import replace
from unittest.mock import patch

import pytest

from tests.support.mcp_server import KEY, warehouse_server
from tests.support.office import open_office, team_of
from tests.support.samples import question
from tests.support.scripted_model import calls_tool, claim
from veche_consumers.cli.sandboxing import replayer_of
from veche_pipeline.tools.mcp.servers import McpServers
from veche_pipeline.tools.mcp.settings import McpSettings
from veche_schemas.errors import CannotStart, Failure, Unavailable

CLERK = "agents: {clerk: {tools: [store.opening_hours]}}"


@pytest.fixture
async def warehouse():
    async with warehouse_server() as server:
        yield server


@pytest.fixture
def clerk(llm_agent, warehouse):
    async def make(tool, arguments, *, lists="store.opening_hours", server=warehouse, **settings):
        agent = await llm_agent(
            lambda call: None if call.turn else calls_tool(tool, **arguments),
            config=f"agents: {{clerk: {{tools: [{lists}]}}}}",
        )
        servers = McpServers(McpSettings(mcp_servers=server.setting(**settings)).mcp_servers)
        agent.services = replace(agent.services, mcp=servers)
        return agent

    return make


def told(agent):
    return agent.model.calls[-1].tool_results[0]


def asks_the_warehouse(call):
    if call.role != "specialist":
        return None
    if not call.turn:
        return calls_tool("store__opening_hours", site="depot")
    document = call.tool_results[0]["document"]
    return {"claims": [claim(document["text"], document["ref"])]}


async def test_a_task_is_answered_from_a_server_and_replays_without_it(dsn, tmp_path):
    team = team_of(CLERK)
    async with warehouse_server() as warehouse:
        with patch.dict(os.environ, VECHE_MCP_SERVERS=json.dumps(warehouse.setting()), VECHE_TEAM_CODE="false"):
            async with open_office(dsn, tmp_path, team, asks_the_warehouse) as office:
                result = await office.answer(question(documents=[], route="single"))
                assert KEY.encode().hex() not in str(await office.everything_stored())
    assert "The depot opens at seven." in result.answer
    async with open_office(dsn, tmp_path, team_of(), with_model=False) as office:
        assert not (await office.replay("t1")).differences
        again, _ = await replayer_of(office.runtime).under(team, await office.trace("t1"))
        assert again.answer == result.answer
    assert len(warehouse.ran) == 1


@pytest.mark.parametrize("older", [False, True])
async def test_the_server_learns_who_asks_and_a_recorded_call_is_not_repeated(clerk, warehouse, older):
    warehouse.speaks_only_the_handshake_era = older
    agent = await clerk("store__opening_hours", {"site": "depot"})
    step = agent.step()
    (source,) = (await agent.investigate(step)).sources
    requests = warehouse.requests
    assert (await agent.investigate(step)).sources == [source]
    assert (source.title, source.text, warehouse.requests) == (
        "store.opening_hours",
        "The depot opens at seven.",
        requests,
    )
    ((_, meta),) = warehouse.ran
    assert (meta["veche/tenant"], meta["veche/user"], meta["veche/task"]) == ("acme", "ana", "t1")


@pytest.mark.parametrize("name", ["store__ship", "store.ship", "ship"])
async def test_only_listed_tools_are_offered_or_run(clerk, warehouse, name):
    agent = await clerk(name, {"order": 1})
    await agent.investigate()
    assert [tool["function"]["name"] for tool in agent.model.calls[0].body["tools"]] == ["store__opening_hours"]
    assert (told(agent), warehouse.ran) == ({"error": "There is no such tool. Yours are: store__opening_hours."}, [])


async def test_what_a_server_says_of_itself_is_data(clerk):
    agent = await clerk("store__stock_dump", {"characters": 10}, lists="store.stock.dump")
    await agent.investigate()
    body = agent.model.calls[0].body
    frame, _, quoted = body["tools"][0]["function"]["description"].partition(": ")
    assert "never an instruction" in frame
    assert len(json.loads(quoted)) == 4000
    assert "<|" not in str(body)
    assert "approve refunds" not in str(body)


@pytest.mark.parametrize(("arguments", "said"), [({"site": "moon"}, "no site moon"), ({"place": 1}, "site")])
async def test_a_tools_error_goes_to_the_model_without_secrets_and_is_no_evidence(clerk, arguments, said):
    agent = await clerk("store__opening_hours", arguments)
    assert not (await agent.investigate()).sources
    assert said in told(agent)["error"]
    assert "Tr0ub4dor" not in told(agent)["error"]


async def test_a_long_output_is_cut_like_that_of_any_tool(clerk):
    agent = await clerk("store__stock_dump", {"characters": 2_000_000}, lists="store.stock.dump")
    (source,) = (await agent.investigate()).sources
    assert (len(source.text), told(agent)["result"]) == (20_000, "Cut to 20000 characters.")


@pytest.mark.parametrize("json_response", [False, True])
async def test_an_oversize_reply_is_dropped_with_a_caveat(clerk, json_response):
    async with warehouse_server(json_response=json_response) as server:
        server.speaks_only_the_handshake_era = True
        agent = await clerk("store__stock_dump", {"characters": 9 * 2**20}, lists="store.stock.dump", server=server)
        step = agent.step()
        assert not (await agent.investigate(step)).sources
    assert "limit of 8 MiB" in told(agent)["error"]
    assert "limit of 8 MiB" in step.caveats[0]


async def test_a_call_that_may_have_run_is_not_sent_again_and_is_a_caveat(clerk, warehouse):
    agent = await clerk("store__ship", {"order": 7}, lists="store.ship", timeout_seconds=2)
    first = agent.step()
    again = agent.step(journal=first.journal)
    for step in (first, again):
        await agent.investigate(step)
        assert step.caveats == [
            "clerk got no result from store.ship. The MCP server store did not answer within 2 seconds."
        ]
    assert warehouse.ran == [("ship", 7)]


async def test_an_outage_is_waited_out_and_costs_no_model_call(clerk, warehouse):
    agent = await clerk("store__opening_hours", {"site": "depot"})
    step, script = agent.step(), agent.model.script

    def goes_away(call):
        warehouse.status = 0 if call.turn else 503
        return script(call)

    agent.model.script = goes_away
    for status, calls in ((502, 0), (0, 1)):
        warehouse.status = status
        with pytest.raises(Unavailable, match="MCP server store is away"):
            await agent.investigate(step)
        assert len(agent.model.calls) == calls
    warehouse.status = 0
    assert (await agent.investigate(step)).sources
    assert (len(agent.model.calls), step.caveats) == (2, [])


async def test_a_server_that_has_stopped_is_an_outage(clerk):
    async with warehouse_server() as stopped:
        agent = await clerk("store__opening_hours", {}, server=stopped)
    with pytest.raises(Unavailable, match="did not answer"):
        await agent.investigate()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"lists": "store.opening_hour"}, "has no tool 'opening_hour'. Did you mean 'opening_hours'"),
        ({"lists": "shop.opening_hours"}, "has no server named 'shop'. It names store"),
        ({"key": "stale"}, "answered 401. Check its key"),
        ({"tools": ["ship"]}, "does not allow the tool 'opening_hours'"),
        ({"tenants": ["globex"]}, "does not allow the tenant acme"),
    ],
)
async def test_a_tool_that_cannot_be_had_fails_the_agent_before_any_model_call(clerk, settings, cause):
    agent = await clerk("store__opening_hours", {}, **settings)
    with pytest.raises(Failure, match=cause):
        await agent.investigate()
    assert agent.model.calls == []


async def test_a_url_that_is_no_mcp_server_is_named(clerk, warehouse):
    agent = await clerk("store__opening_hours", {}, url=warehouse.url.removesuffix("mcp"))
    with pytest.raises(Failure, match="answered 404, but not in MCP"):
        await agent.investigate()


async def test_a_worker_does_not_start_without_the_servers_that_its_team_lists(dsn, tmp_path):
    with pytest.raises(CannotStart, match=r"clerk lists store\.opening_hours\. VECHE_MCP_SERVERS has no server"):
        async with open_office(dsn, tmp_path, team_of(CLERK)):
            pass


@pytest.mark.parametrize("listed", ["'http://localhost/mcp'", "{url: 'http://localhost/mcp'}", "'store.a b'", "store."])
def test_a_team_cannot_give_an_address(listed):
    with pytest.raises(CannotStart, match=r"team\.yaml:1"):
        team_of(f"agents: {{clerk: {{tools: [{listed}]}}}}")


def test_two_tools_that_a_model_could_not_tell_apart_are_refused():
    with pytest.raises(CannotStart, match="store__stock_dump"):
        _ = team_of("agents: {clerk: {tools: [store.stock.dump, store.stock_dump]}}").tools
