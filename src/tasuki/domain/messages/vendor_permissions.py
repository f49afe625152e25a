"""What Tasuki cannot read or cannot keep of the permissions in another tool's agent file."""

TEXTS = {
    "vendor_permissions.tools_in_words": (
        "The agent's tools are described in words, so its permissions are not clear. List the "
        "tools, or use disallowedTools."
    ),
    "vendor_permissions.unknown_action": (
        "A permission rule has an unknown value. Use allow, ask or deny."
    ),
    "vendor_permissions.unclosed_bracket": (
        "A bracket in the list of tools is not closed. Close the bracket."
    ),
    "vendor_permissions.bypass_ignored": (
        "Tasuki ignores the setting that bypasses all permissions."
    ),
    "vendor_permissions.hooks_not_run": (
        "This profile is read-only, because Tasuki does not run the hooks that guard its tools."
    ),
    "vendor_permissions.shell_changes_nothing": (
        "This profile may not edit files. It has a shell only in the sandbox, and what its "
        "commands change is discarded."
    ),
    "vendor_permissions.no_tools": "This profile has only the board tools.",
    "vendor_permissions.entry_left_out": (
        "{entry} is left out, because Tasuki cannot limit that tool in this way."
    ),
    "vendor_permissions.unknown_tools": "These tools are not available in a run: {tools}.",
    "vendor_permissions.tool_removed": (
        "This profile has no {tool} tools, because Tasuki cannot deny only {scope}."
    ),
}
