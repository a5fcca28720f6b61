"""`veche team`."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict

from cyclopts import App
from rich.table import Table

from veche_consumers.cli.output import AsJson, err, out, plain, print_json
from veche_consumers.cli.teams.init import team_schema
from veche_consumers.database import open_database
from veche_consumers.settings import Settings, read
from veche_pipeline.core.clock import system_clock
from veche_pipeline.learning.adaptation import adapt
from veche_pipeline.ledger.team_versions import Activation, TeamVersions
from veche_pipeline.memory.store.log import Log
from veche_pipeline.teams.checks import CheckReport, check_team
from veche_pipeline.teams.mcp_checks import check_mcp_tools
from veche_pipeline.teams.team import Team, load_team, team_folder
from veche_pipeline.tools.mcp.servers import McpServers
from veche_pipeline.tools.mcp.settings import McpSettings
from veche_schemas.errors import CannotStart

app = App(name="team", help="Check, activate and roll back versions of a team.")


@app.command
async def check(team: str, /, *, strict: bool = False, json: AsJson = False) -> int:
    """Load a team, run its rule tests, and look for untested rules and unused axioms. This runs its tools.py.

    Parameters
    ----------
    team
        A team's folder or a bundled name.
    strict
        Fail on warnings too.
    """
    loaded, report = await _examine(team)
    passed = not (report.errors or (strict and report.warnings))
    if json:
        print_json({"passed": passed, "version": loaded.version if loaded else "", **asdict(report)})
    else:
        _show(report)
        name = f"{loaded.name} (version {loaded.version})" if loaded else team
        out.print(plain(f"{name} {'passes' if passed else 'fails'} its checks.", "bold"), soft_wrap=True)
    return int(not passed)


@app.command
async def activate(team: str, /, *, json: AsJson = False) -> int:
    """Check a team, then put it in force for every worker. Running tasks keep the version that they began with.

    Parameters
    ----------
    team
        A team's folder or a bundled name.
    """
    loaded, report = await _examine(team)
    if not json:
        _show(report)
    if loaded is None or report.errors:
        if json:
            print_json({"passed": False, **asdict(report)})
        err.print("Nothing was activated. The version in force stays.")
        return 1
    async with _versions(changing=True) as versions:
        await versions.activate(loaded)
        _announce((await versions.history(most=1))[0], as_json=json)
    return 0


@app.command
async def rollback(*, json: AsJson = False) -> int:
    """Return to the version that was in force before this one. Repeat it to go further back."""
    async with _versions(changing=True) as versions:
        await versions.roll_back()
        _announce((await versions.history(most=1))[0], as_json=json)
    return 0


@app.command(name="list")
async def list_versions(*, json: AsJson = False) -> int:
    """List the activations, newest first. The first is in force."""
    async with _versions() as versions:
        history = await versions.history()
    if json:
        for activation in history:
            print_json(_as_record(activation))
    elif history:
        table = Table("Version", "Team", "By", "When (UTC)", "", box=None, pad_edge=False)
        for at, each in enumerate(history):
            when = f"{each.activated_at:%Y-%m-%d %H:%M:%S}"
            table.add_row(each.version, plain(each.name), each.cause, when, "" if at else "in force")
        out.print(table)
    else:
        out.print("No version has been activated.")
    return 0


@app.command
def schema() -> int:
    """Print the JSON Schema of team.yaml, for editors."""
    sys.stdout.write(team_schema())
    return 0


async def _examine(team: str) -> tuple[Team | None, CheckReport]:
    """A team that does not load has failed its checks. One that is not there stops the command."""
    folder, loaded = team_folder(team), None
    try:
        loaded = await asyncio.to_thread(load_team, folder)
        if not loaded.files:
            return None, CheckReport(errors=[f"{folder} holds no team.yaml, ontology or rules."])
        report = await asyncio.to_thread(check_team, loaded)
        if any(agent.mcp_tools for agent in loaded.config.roster.values()):
            await check_mcp_tools(loaded, McpServers(read(McpSettings).mcp_servers), report)
        return loaded, report
    except CannotStart as error:
        return loaded, CheckReport(errors=str(error).splitlines())


def _show(report: CheckReport) -> None:
    for note in report.notes:
        out.print(plain(note, "dim"), soft_wrap=True)
    for label, style, lines in (("warning", "yellow", report.warnings), ("error", "red", report.errors)):
        for line in lines:
            out.print(plain(f"{label}:", style), plain(line), soft_wrap=True)


@asynccontextmanager
async def _versions(*, changing: bool = False) -> AsyncIterator[TeamVersions]:
    async with open_database(read(Settings)) as pool:
        versions = TeamVersions(pool, Team.from_files("", {}), pinned=False)
        yield versions
        if changing and (sent := await adapt(Log(pool, system_clock), versions)):
            err.print(f"Memories that do not fit these rules: {sent:,}. `veche memory review` lists them.")


def _announce(activation: Activation, *, as_json: bool) -> None:
    if as_json:
        print_json(_as_record(activation))
    else:
        out.print(plain(f"{activation.name} (version {activation.version}) is now in force.", "bold"), soft_wrap=True)


def _as_record(activation: Activation) -> dict[str, str]:
    return asdict(activation) | {"activated_at": activation.activated_at.isoformat()}
