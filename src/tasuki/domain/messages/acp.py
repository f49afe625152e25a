"""What can go wrong with an agent that speaks the Agent Client Protocol."""

TEXTS = {
    "acp.other_version": (
        "{agent} speaks version {theirs} of the Agent Client Protocol, but Tasuki speaks version "
        "{ours}. Update the one that is older, then retry."
    ),
    "acp.no_board_tools": (
        "{agent} did not load Tasuki's board tools, so it was given no work. Check that its "
        "settings allow the MCP server `tasuki`, then retry."
    ),
    "acp.no_tools": (
        "{agent} did not load the tools of these MCP servers, so it was given no work: {servers}. "
        "Check that its settings allow them, then retry."
    ),
    "acp.refusal": "The model refused to answer.",
}
