"""The tools of MCP servers. The operator names the servers, and a team lists the tools that it uses."""
