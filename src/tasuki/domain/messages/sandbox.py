"""Errors of Tasuki's sandbox itself."""

TEXTS = {
    "sandbox.not_installed": (
        "This task needs the sandbox, but bubblewrap is not installed. "
        "`tasuki doctor` says how to install it."
    ),
    "sandbox.not_started": (
        "This task needs the sandbox, which could not start: {output}\n"
        "`tasuki doctor` may have a fix."
    ),
    "sandbox.killed": "The sandbox was killed.",
}
