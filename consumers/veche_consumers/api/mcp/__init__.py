"""MCP: the same functions as the HTTP API, as tools for agents."""
