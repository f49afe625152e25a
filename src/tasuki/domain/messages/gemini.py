"""What can go wrong with Gemini CLI."""

TEXTS = {
    "gemini.other_version": (
        "Gemini CLI did not take Tasuki's settings for this run. It may be a version that Tasuki "
        "does not know, or an administrator may have chosen its approval mode. Install the tested "
        "version, or give the task to another agent."
    ),
    "gemini.no_session": (
        "Gemini CLI could not open a conversation: {error}\n"
        "Check that it is up to date and works in a terminal, then retry."
    ),
    "gemini.too_long": "The conversation is too long for the model.",
    "gemini.blocked": "The provider blocked the model's reply ({reason}).",
    "gemini.broken_reply": "The model's reply did not arrive whole ({reason}).",
    "gemini.subagents_need_hooks": (
        "Tasuki stopped Gemini CLI, because it started a subagent but does not run the hook that "
        "holds subagents to the run's rights. Turn its hooks on, or set "
        "`experimental.enableAgents` to false in its settings, then retry."
    ),
}
