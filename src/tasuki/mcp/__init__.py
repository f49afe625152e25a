"""The board tools, served to an agent over MCP."""
