"""`veche team check` and `veche doctor` say what is wrong with a team's MCP tools."""

import json

import pytest

from tests.support.mcp_server import warehouse_server
from veche_consumers.cli.teams.team import check
from veche_consumers.diagnosis.mcp import check_servers
from veche_consumers.settings import Settings
from veche_schemas.errors import CannotStart


@pytest.fixture
async def warehouse(monkeypatch):
    async with warehouse_server() as server:
        monkeypatch.setenv("VECHE_MCP_SERVERS", json.dumps(server.setting()))
        yield server


def team_with(folder, tool):
    (folder / "team.yaml").write_text(f"agents: {{clerk: {{tools: [{tool}]}}}}")
    return str(folder)


@pytest.fixture
def report(tmp_path, capsys):
    async def of(tool):
        capsys.readouterr()
        await check(team_with(tmp_path, tool), json=True)
        return json.loads(capsys.readouterr().out.splitlines()[-1])

    return of


async def test_team_check_fails_on_a_tool_that_the_server_lacks(warehouse, report):
    assert "The MCP server store offers ship to clerk." in (await report("store.ship"))["notes"]
    assert (await report("store.shipp"))["errors"] == [
        "The agent clerk lists store.shipp. The MCP server store has no tool 'shipp'. Did you mean 'ship'?"
    ]
    assert warehouse.ran == []


async def test_team_check_warns_of_what_it_could_not_check(warehouse, report, monkeypatch):
    warehouse.status = 503
    away = await report("store.ship")
    monkeypatch.delenv("VECHE_MCP_SERVERS")
    unset = await report("store.ship")
    assert (away["passed"], unset["passed"]) == (True, True)
    assert "answered 503. Its tools were not checked." in away["warnings"][0]
    assert "VECHE_MCP_SERVERS is not set here" in unset["warnings"][0]


async def test_doctor_names_a_missing_tool_and_a_server_that_has_stopped(tmp_path, monkeypatch):
    async def examine(tool):
        return await check_servers(Settings(team=team_with(tmp_path, tool)), has_ledger=False)

    async with warehouse_server() as warehouse:
        monkeypatch.setenv("VECHE_MCP_SERVERS", json.dumps(warehouse.setting()))
        assert await examine("store.ship") == "store (tools: 3)"
        with pytest.raises(CannotStart, match="has no tool 'refund'"):
            await examine("store.refund")
    with pytest.raises(CannotStart, match="VECHE_MCP_SERVERS, store: Nothing listens there"):
        await examine("store.ship")
