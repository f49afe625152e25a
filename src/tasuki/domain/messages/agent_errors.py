"""Why an agent's program failed, and what a person can do about it."""

TEXTS = {
    "agent_errors.unnamed": "The agent",
    "agent_errors.failed": "{agent} failed: {error}\n{advice}",
    "agent_errors.failed_temporarily": "{agent} failed: {error}",
    "agent_errors.conversation_refused": "{agent} cannot go on with its conversation: {error}",
    "agent_errors.killed": "{agent} was killed.",
    "agent_errors.stopped": "The agent stopped for this reason: {reason}.",
    "agent_errors.exit_status": "exit status {status}",
    "agent_errors.no_login": "No login was found.",
    "agent_errors.add_credit": "Add credit to the account, then retry.",
    "agent_errors.choose_another_model": "Choose another model for the task, then retry.",
    "agent_errors.check_program": (
        "Check that {agent} is up to date and works in a terminal, then retry."
    ),
    "agent_errors.log_in": (
        "Log in to the agent in a terminal, or add its key's variable to `env` in the profile, "
        "then retry."
    ),
    "agent_errors.log_in_to_claude": (
        "Run `claude` to log in, or correct ANTHROPIC_API_KEY, then retry."
    ),
    "agent_errors.log_in_to_codex": (
        "Run `codex login` to log in, or correct OPENAI_API_KEY, then retry."
    ),
    "agent_errors.log_in_to_gemini": (
        "Run `gemini` to log in, or correct GEMINI_API_KEY, then retry."
    ),
    "agent_errors.log_in_to_opencode": (
        "Run `opencode auth login` to log in, or correct the provider's key, then retry."
    ),
    "agent_errors.read_only_impossible": (
        "This system cannot keep the agent read-only, because that needs a sandbox, or Linux with "
        "Landlock. Assign the task to a profile with another runner."
    ),
    "agent_errors.read_only_failed": "Tasuki could not make the workspace read-only: {error}.",
}
