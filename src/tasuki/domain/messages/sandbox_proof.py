"""Why Tasuki could not prove that an agent's commands run in the sandbox."""

TEXTS = {
    "sandbox_proof.failed": (
        "Tasuki stopped {agent}, because it could not prove that its commands run in the sandbox. "
        "{reason}"
    ),
    "sandbox_proof.no_shell": (
        "The shell that leads into the sandbox is missing, or cannot be run. Check that Tasuki's "
        "temporary files may be executed, then retry."
    ),
    "sandbox_proof.probe_failed": "A trial command in {shell} did not reach the sandbox. {error}",
    "sandbox_proof.other_shell": (
        "The agent chose another shell, and Tasuki kept the command from running there. Check "
        "whether the agent's settings choose a shell, then retry."
    ),
    "sandbox_proof.managed_settings": (
        "An administrator's settings in {path} choose another shell or another sandbox. Give the "
        "task to another agent, or set `sandbox: false` in the profile to work under them."
    ),
    "sandbox_proof.gemini_sandbox": (
        "`security.toolSandboxing` in {path} chooses another sandbox. Turn it off, or set "
        "`sandbox: false` in the profile to keep it."
    ),
    "sandbox_proof.hook_refused": (
        "Claude Code refused the hook by which Tasuki keeps its file tools in the sandbox: {error}"
        "\nCheck that Claude Code is up to date, then retry."
    ),
    "sandbox_proof.instructions_outside": (
        "Gemini CLI would read {path} as instructions, but that leads out of the sandbox. Remove "
        "the link or the import, or let the sandbox read that file, then retry."
    ),
    "sandbox_proof.command_not_seen": (
        "The agent reported a command that the sandbox never saw, so it may have run outside. "
        "Look at the transcript before you retry."
    ),
}
