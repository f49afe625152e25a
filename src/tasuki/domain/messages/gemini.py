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
        "Subagents are refused, because hooks are turned off in Gemini CLI's settings. Tasuki "
        "needs a hook to hold a subagent to the run's rights."
    ),
}
