"""Loading a runner, installing its program, its login, and the failures of a shell task."""

TEXTS = {
    "runners.cannot_load": (
        "Tasuki cannot load the runner {runner}: {error}. Fix or remove its package."
    ),
    "runners.not_installed": "`{program}` is not installed, or not on PATH. {advice}",
    "runners.install_shell": "Put a POSIX shell on PATH.",
    "runners.install_claude": (
        "Install Claude Code with `npm install -g @anthropic-ai/claude-code`, "
        "and run `claude` once to log in."
    ),
    "runners.install_codex": (
        "Install Codex with `npm install -g @openai/codex`, and run `codex login`."
    ),
    "runners.install_gemini": (
        "Install Gemini CLI with `npm install -g @google/gemini-cli`, "
        "and run `gemini` once to log in."
    ),
    "runners.install_opencode": (
        "Install OpenCode with `npm install -g opencode-ai`, and run `opencode auth login`."
    ),
    "runners.login_none": "none",
    "runners.login_own": "the agent's own",
    "runners.login_cloud": "{switch}, in {region}",
    "runners.login_stored": "the one that it has stored",
    "runners.login_stored_or_variable": "the one that it has stored, or else {variable}",
    "runners.login_from_settings": "the one that its settings select",
    "runners.login_from_settings_or_variable": (
        "the one that its settings select, or else {variable}"
    ),
    "runners.logins_stored": "those that it has stored",
    "runners.logins_stored_and_variables": "those that it has stored, {variables:commas}",
    "runners.unreadable_settings": (
        "{path} may contain restrictions, but Tasuki cannot read it: {error} Correct the file."
    ),
    "runners.invalid_settings": "{source}: {error}",
    "runners.command_killed": "The command was killed by signal {signal}.\n{output}",
    "runners.command_failed": "The command exited with status {status}.\n{output}",
    "runners.command_not_executable": (
        "The command exited with status {status}. A program is not executable.\n{output}"
    ),
    "runners.command_not_found": (
        "The command exited with status {status}. "
        "A program was not found: check its name and PATH.\n{output}"
    ),
}
