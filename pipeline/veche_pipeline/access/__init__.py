"""What the holder of an API key can do, whether it comes by HTTP or by MCP."""
