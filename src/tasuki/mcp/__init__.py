"""The MCP server. It serves a run's board tools, or the tools for a person's own agent."""
