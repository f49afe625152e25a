"""Why an agent cannot be confined, and what a person can do about it."""

TEXTS = {
    "agent_sandboxes.no_executor": (
        "Its executor did not start there: {error}\n"
        "Update Codex and retry, or set `sandbox: false` in the profile."
    ),
    "agent_sandboxes.other_environment": (
        "It would run them on this machine itself. "
        "Update Codex and retry, or set `sandbox: false` in the profile."
    ),
    "agent_sandboxes.other_shell": (
        "A trial command did not arrive there. Check whether a plug-in or an administrator's "
        "settings choose OpenCode's shell, then retry."
    ),
    "agent_sandboxes.files_are_hidden": (
        "{error}\nThe agent ran in the sandbox, which hides your own files. If it needs some, such "
        "as its settings or its login, add their folder to `read` or `write` under `[sandbox]` in "
        "your settings, or set `sandbox: false` in the profile."
    ),
}
