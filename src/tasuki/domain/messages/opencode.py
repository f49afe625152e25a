"""What OpenCode needs trust for, why its run cannot start, and what a person can do about it."""

TEXTS = {
    "opencode.changeable_file": (
        "OpenCode reads {path} by itself, and a run could make that lead to any other file. "
        "Move it out of the project, or name it by a path relative to the project, then retry."
    ),
    "opencode.no_events": (
        "OpenCode does not report its events on its local port. Update it, then retry."
    ),
    "opencode.no_provider": "It has no login for the provider {provider}.",
    "opencode.program_in_markdown": (
        "OpenCode would run the front matter of {path} as a program. "
        "Make its first line `---`, then retry."
    ),
    "opencode.runs_plugin": "opencode runs the plug-in {name}",
}
