"""What Tasuki says about a run of Claude Code."""

TEXTS = {
    "claude.server_failed": (
        "Claude Code could not start the MCP server {server}, whose tools the run needs: {error}\n"
        "`tasuki doctor` may show why."
    ),
    "claude.server_not_allowed": (
        "Claude Code leaves out the MCP server {server}, whose tools the run needs. Allow it under "
        "`allowedMcpServers` and `deniedMcpServers` in Claude Code's settings, or ask your "
        "administrator to. Then retry."
    ),
    "claude.board_denied": (
        "The `deny` rule {rule} in Claude Code's settings takes away the board tools, which the "
        "run needs. Narrow that rule, then retry."
    ),
    "claude.log_in_to_cloud": (
        "Log in to the cloud that {switch} chooses, or correct its key, then retry."
    ),
    "claude.files_left_out": (
        "Claude Code goes without these files, because they are too large or lead to something "
        "that the agent may not read: {files}"
    ),
    "claude.hooks_left_out": (
        "Claude Code goes without these hooks, because they cannot be confined: {hooks}"
    ),
    "claude.plugins_left_out": (
        "Claude Code goes without these plug-ins, because they would run the workspace's code "
        "outside the sandbox: {plugins}"
    ),
}
