"""What Tasuki cannot read or cannot keep of the permissions in another tool's agent file."""

TEXTS = {
    "vendor_permissions.tools_in_words": (
        "its tools are given in words, so its rights are not clear. "
        "List them, or use disallowedTools."
    ),
    "vendor_permissions.unknown_action": (
        "a rule is none of allow, ask and deny, so its rights are not clear."
    ),
    "vendor_permissions.unclosed_bracket": (
        "a bracket in its tools does not close, so its rights are not clear."
    ),
    "vendor_permissions.bypass_ignored": "Its bypass of all permissions is not applied.",
    "vendor_permissions.hooks_not_run": (
        "It only reads, since the hooks that guard its tools are not run."
    ),
    "vendor_permissions.shell_removed": (
        "It has no shell here, since it may not edit and a shell could."
    ),
    "vendor_permissions.no_tools": "It has no tools but the board's.",
    "vendor_permissions.entry_left_out": "{entry} is left out, since it cannot be limited so here.",
    "vendor_permissions.unknown_tools": "Tools that a run does not have: {tools}.",
    "vendor_permissions.tool_removed": (
        "It has no {tool} tools at all, since {scope} cannot be excepted here."
    ),
}
