"""What `tasuki install` did, or why it could not."""

TEXTS = {
    "install.added_server": "Added the MCP server tasuki to {path}",
    "install.added_skill": "Added the skill {path}",
    "install.cannot_edit": (
        "Tasuki cannot edit {path} safely, so the file was left as it is. Write each of its "
        "servers as a table, [mcp_servers.NAME], then try again."
    ),
    "install.claude_failed": "`claude mcp {verb}` failed: {output}",
    "install.kept_skill": (
        "Kept the skill {path}, which is your own. To get Tasuki's skill, move yours away and "
        "install again."
    ),
    "install.removed_server": "Removed the MCP server tasuki from {path}",
    "install.removed_skill": "Removed the skill {path}",
    "install.servers_unreadable": "The setting {key} cannot be read: {problem}.",
}
