"""The MCP servers of a run. The worker holds them, and the agent reaches them through a relay."""
