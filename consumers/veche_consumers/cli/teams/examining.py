"""Checks a team's folder, and shows what was found."""

import asyncio

from veche_consumers.cli.output import out, plain
from veche_consumers.cli.teams.samples import check_samples
from veche_consumers.settings import read
from veche_pipeline.teams.checks import CheckReport, check_team
from veche_pipeline.teams.mcp_checks import check_mcp_tools
from veche_pipeline.teams.team import Team, load_team, team_folder
from veche_pipeline.tools.mcp.servers import McpServers
from veche_pipeline.tools.mcp.settings import McpSettings
from veche_schemas.errors import CannotStart


async def examine(team: str) -> tuple[Team | None, CheckReport]:
    """A team that does not load has failed its checks. One that is not there stops the command."""
    folder, loaded = team_folder(team), None
    try:
        loaded = await asyncio.to_thread(load_team, folder)
        if not loaded.files:
            return None, CheckReport(errors=[f"{folder} holds no team.yaml, ontology or rules."])
        report = await asyncio.to_thread(check_team, loaded)
        await check_samples(loaded, folder, report)
        if any(agent.mcp_tools for agent in loaded.config.roster.values()):
            await check_mcp_tools(loaded, McpServers(read(McpSettings).mcp_servers), report)
        return loaded, report
    except CannotStart as error:
        return loaded, CheckReport(errors=str(error).splitlines())


def show_report(report: CheckReport) -> None:
    for note in report.notes:
        out.print(plain(note, "dim"), soft_wrap=True)
    for label, style, lines in (("warning", "yellow", report.warnings), ("error", "red", report.errors)):
        for line in lines:
            out.print(plain(f"{label}:", style), plain(line), soft_wrap=True)
