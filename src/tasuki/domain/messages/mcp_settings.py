"""Mistakes in the settings of MCP servers, and in a profile's `mcp`."""

TEXTS = {
    "mcp_settings.bad_entry": (
        "{entry!r} is not an entry for `mcp`. Write SERVER, SERVER/TOOL or !SERVER/TOOL, where "
        "TOOL may have * in it."
    ),
    "mcp_settings.reserved_name": (
        "The name {name!r} is for the board's own tools, which every run has."
    ),
}
