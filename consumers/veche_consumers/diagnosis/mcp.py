"""Whether the MCP servers answer, and have the tools that the team lists."""

from veche_consumers.diagnosis.findings import advice
from veche_consumers.diagnosis.models import team_in_force
from veche_consumers.settings import Settings, read
from veche_pipeline.teams.checks import CheckReport
from veche_pipeline.teams.mcp_checks import check_mcp_tools, require_mcp_servers
from veche_pipeline.tools.mcp.servers import McpServers
from veche_pipeline.tools.mcp.settings import McpSettings
from veche_schemas.errors import CannotStart, Unavailable


async def check_servers(settings: Settings, *, has_ledger: bool) -> str:
    """Lists each server's tools, and calls none."""
    servers, seen = McpServers(read(McpSettings).mcp_servers), []
    for name in servers.names:
        try:
            seen.append(f"{name} (tools: {len(await servers.tools_of(name))})")
        except Unavailable as error:
            raise CannotStart(f"VECHE_MCP_SERVERS, {name}: {advice(error) or error}") from error
    team, report = await team_in_force(settings, has_ledger=has_ledger), CheckReport()
    require_mcp_servers(team, servers)
    await check_mcp_tools(team, servers, report)
    if report.errors:
        raise CannotStart("\n".join(report.errors))
    return ", ".join(seen) or "none is set"
