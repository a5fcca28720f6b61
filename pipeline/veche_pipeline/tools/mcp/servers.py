"""The MCP servers of one process, and what the operator allows on each."""

import asyncio
import difflib
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

from pydantic_core import to_json

from veche_pipeline.models.chat.request import Json, ToolDeclaration
from veche_pipeline.tools.mcp.names import McpToolName
from veche_pipeline.tools.mcp.settings import McpServerSettings
from veche_schemas.errors import Failure
from veche_schemas.v1.error_pb2 import ERROR_CODE_INTERNAL
from veche_schemas.v1.task_pb2 import Task

if TYPE_CHECKING:
    from veche_pipeline.tools.mcp.client import McpOutput

LONGEST_SCHEMA = 50_000

_LISTING_SECONDS = 60


class _Server:
    def __init__(self, name: str, settings: McpServerSettings) -> None:
        from veche_pipeline.tools.mcp.client import McpClient  # Slow to import, and most deployments have no server.

        self.settings = settings
        self.client = McpClient(name, settings)
        self._listing = asyncio.Lock()
        self._tools: Mapping[str, ToolDeclaration] = {}
        self._listed_at = float("-inf")

    async def tools(self) -> Mapping[str, ToolDeclaration]:
        async with self._listing:
            if time.monotonic() - self._listed_at > _LISTING_SECONDS:
                self._tools = {tool.name: tool for tool in await self.client.list_tools()}
                self._listed_at = time.monotonic()
            return self._tools


class McpServers:
    """Nothing connects until the first use. Methods raise Unavailable while a server is away, and else Failure."""

    def __init__(self, settings: Mapping[str, McpServerSettings] | None = None) -> None:
        self._servers = {name: _Server(name, each) for name, each in (settings or {}).items()}

    @property
    def names(self) -> list[str]:
        return [*self._servers]

    def require(self, name: McpToolName, tenant: str | None = None) -> None:
        """Raises Failure unless the settings allow this tool, and for this tenant if one is given."""
        if (server := self._servers.get(name.server)) is None:
            known = f" It names {', '.join(self._servers)}." if self._servers else ""
            raise _fault(f"VECHE_MCP_SERVERS has no server named {name.server!r}.{known}")
        if server.settings.tools is not None and name.tool not in server.settings.tools:
            raise _fault(f"VECHE_MCP_SERVERS does not allow the tool {name.tool!r} of {name.server}.")
        if tenant is not None and server.settings.tenants is not None and tenant not in server.settings.tenants:
            raise _fault(f"VECHE_MCP_SERVERS does not allow the tenant {tenant} to use {name.server}.")

    async def tools_of(self, server: str) -> Mapping[str, ToolDeclaration]:
        """Those that the settings allow, as the server described them within the last minute."""
        allowed, offered = self._servers[server].settings.tools, await self._servers[server].tools()
        return {name: tool for name, tool in offered.items() if allowed is None or name in allowed}

    async def describe(self, name: McpToolName, tenant: str | None = None) -> ToolDeclaration:
        """In the server's own words, which nobody has vouched for."""
        self.require(name, tenant)
        offered = await self.tools_of(name.server)
        if name.tool not in offered:
            nearest = difflib.get_close_matches(name.tool, offered, n=1)
            hint = f" Did you mean {nearest[0][:128]!r}?" if nearest else ""
            raise _fault(f"The MCP server {name.server} has no tool {name.tool!r}.{hint}")
        if len(to_json(offered[name.tool].parameters)) > LONGEST_SCHEMA:
            raise _fault(f"The schema of {name} is longer than the limit of {LONGEST_SCHEMA:,} bytes.")
        return offered[name.tool]

    async def call(self, name: McpToolName, arguments: Json, task: Task) -> "McpOutput":
        """Unavailable means that the tool did not run. After a Failure it may have."""
        self.require(name, task.tenant)
        caller = {"veche/tenant": task.tenant, "veche/user": task.user, "veche/task": task.id}
        return await self._servers[name.server].client.call_tool(name.tool, arguments, caller)


def _fault(message: str) -> Failure:
    return Failure(ERROR_CODE_INTERNAL, message)
