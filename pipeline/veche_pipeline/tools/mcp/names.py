"""How team.yaml and a model name a server's tool."""

import re
from typing import NamedTuple

_LONGEST_FOR_MODELS = 64


class McpToolName(NamedTuple):
    server: str
    tool: str

    def __str__(self) -> str:
        return f"{self.server}.{self.tool}"

    @property
    def for_model(self) -> str:
        """Providers allow fewer characters in a name than MCP does."""
        return re.sub(r"[^\w-]", "_", f"{self.server}__{self.tool}")[:_LONGEST_FOR_MODELS]


def mcp_tool_name(listed: str) -> McpToolName | None:
    """`crm.find_customer` is the tool find_customer of the server crm. None for a name with no dot."""
    server, dot, tool = listed.partition(".")
    return McpToolName(server, tool) if dot else None
