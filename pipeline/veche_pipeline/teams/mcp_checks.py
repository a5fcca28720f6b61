"""Whether the MCP tools that a team lists can be had."""

from veche_pipeline.teams.checks import CheckReport
from veche_pipeline.teams.team import Team
from veche_pipeline.tools.mcp.servers import McpServers
from veche_schemas.errors import CannotStart, Failure, Unavailable


def require_mcp_servers(team: Team, servers: McpServers) -> None:
    """Raises CannotStart when the settings do not allow a listed tool. It asks no server, so it works in an outage."""
    for agent in team.config.roster.values():
        for name in agent.mcp_tools:
            try:
                servers.require(name)
            except Failure as failure:
                raise CannotStart(f"The agent {agent.name} lists {name}. {failure}") from failure


async def check_mcp_tools(team: Team, servers: McpServers, report: CheckReport) -> None:
    """Asks the servers. What cannot be checked from this machine is a warning, and what is wrong is an error."""
    listed = [(agent, name) for agent in team.config.roster.values() for name in agent.mcp_tools]
    if listed and not servers.names:
        report.warnings.append("The team lists MCP tools, which were not checked: VECHE_MCP_SERVERS is not set here.")
        return
    away: set[str] = set()
    for agent, name in listed:
        if name.server in away:
            continue
        try:
            await servers.describe(name)
        except Failure as failure:
            report.errors.append(f"The agent {agent.name} lists {name}. {failure}")
        except Unavailable as outage:
            away.add(name.server)
            report.warnings.append(f"{outage} Its tools were not checked.")
        else:
            report.notes.append(f"The MCP server {name.server} offers {name.tool} to {agent.name}.")
