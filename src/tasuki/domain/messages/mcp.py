"""Errors of the MCP server."""

TEXTS = {
    "mcp.message_too_long": "A message to the MCP server can have at most {limit:,} characters.",
    "mcp.not_confirmed": (
        "{warnings:lines}\nNothing was done. Ask the person, and pass confirmed if they agree."
    ),
}
