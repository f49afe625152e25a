"""Writes the settings that hold Claude Code to a run's rights."""

import json
from collections.abc import Iterable
from pathlib import Path

from tasuki.domain.profiles import Tool
from tasuki.host.environment import names, only
from tasuki.runners import shell_commands
from tasuki.runners.claude import providers, sandbox, servers, unseen_reading, user_files
from tasuki.runners.claude.permissions import TOOLS
from tasuki.runners.claude.rules import PROJECT_FILES, Rules
from tasuki.runners.claude.user_files import Additions
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import read_settings, table
from tasuki.runners.sandbox_shell import SandboxShell

# These settings of a repository name no program and no file, and give no right.
_HARMLESS = names("""
    model fallbackModel outputStyle language effortLevel alwaysThinkingEnabled
    autoCompactEnabled autoCompactWindow promptCacheTtl subagentPromptCacheTtl bashOutputMaxChars
    attribution includeCoAuthoredBy includeGitInstructions todoFeatureEnabled claudeMdExcludes
    skillOverrides skillListingMaxDescChars skillListingBudgetFraction
    disableBundledSkills disableSkillShellExecution
""")
_HARMLESS_VARIABLES = (*providers.TUNING, "ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_*_MODEL")
_FIXED_VARIABLES = {
    # An `@path` in a skill's text or arguments would be read without any check.
    "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
    # A note there would steer the user's own sessions. The run gets a copy to read.
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": "0",  # A call may take as long as the run.
}
# Each call gets a description from Tasuki's hook. So this rule asks about them all, but not about
# a command in a skill's text, which Claude Code cannot ask about and would refuse.
_EVERY_SHELL_CALL = "Bash(description:*)"


def of_repository(turn: Turn, additions: Additions) -> JsonObject:
    """Return those of the checkout's settings that a run keeps."""
    checkout = turn.checkout or turn.workspace
    installed = {plugin.name for plugin in additions.plugins}
    kept: JsonObject = {"env": {}, "enabledPlugins": {}}
    for folder in dict.fromkeys([checkout, checkout / turn.subfolder]):
        for name in PROJECT_FILES:
            settings = read_settings(folder / name)
            kept |= {key: settings[key] for key in _HARMLESS if key in settings}
            kept["env"] |= only(table(settings, "env"), _HARMLESS_VARIABLES)
            switches = table(settings, "enabledPlugins")
            kept["enabledPlugins"] |= {name: switches[name] for name in installed & set(switches)}
    return kept


def write(
    turn: Turn, rules: Rules, additions: Additions, excluded: list[str], shell: SandboxShell | None
) -> Path:
    """Put the settings into a file, because a repository's rules may not fit on a command line.

    Claude Code is to load no instructions from the files that match `excluded`.
    """
    variables = providers.provider_variables(turn.checkout) | _FIXED_VARIABLES
    settings: JsonObject = {
        "permissions": _permissions(turn, rules),
        "env": variables,
        "claudeMdExcludes": excluded,
        "enabledPlugins": dict.fromkeys(additions.unsafe_plugins, False),
        "plansDirectory": "",  # In the workspace, a plan could be a link to any file.
        "disableAutoMode": "disable",
        "crossSessionInbound": "refuse",
    }
    if user_files.has_tasukis_skill(turn.env):  # A run lacks the tools that it is about.
        settings["skillOverrides"] = {"orchestrate": "off"}
    if shell:
        # Only here do these variables outrank the user's own settings.
        variables |= sandbox.shell_variables(turn, shell)
        settings["sandbox"] = {"enabled": False}
    elif sandbox.uses_own(turn):
        settings["sandbox"] = sandbox.own_settings(turn, additions.folders)

    path = turn.folder / "claude-settings.json"
    path.write_text(json.dumps(settings), "utf-8")
    return path


def _permissions(turn: Turn, rules: Rules) -> dict[str, list[str]]:
    rights = turn.rights
    allow = [servers.rule_for(name) for name in ("tasuki", *turn.mcp_servers)]
    for line in rights.allowed:
        # Claude Code judges each part of a compound command by itself.
        allow += _shell_rules(shell_commands.split_at_operators(line))
    if rights.web:
        allow += TOOLS[Tool.WEB]

    # Otherwise it would pass the commands that it considers harmless, without Tasuki's guard.
    ask = [*_sparing_board(turn, rules.ask), "Monitor"]
    if rights.runs_any_command:
        allow.append("Bash")
        ask.append(_EVERY_SHELL_CALL)
    elif rights.narrowed or turn.box:
        ask.append("Bash")

    deny = [*_shell_rules(rights.forbidden), *_sparing_board(turn, rules.deny)]
    if turn.box:
        unseen = unseen_reading.rules_for(turn, turn.box.view, rules)
        ask += unseen.ask
        deny += unseen.deny
    return {"allow": allow, "ask": ask, "deny": deny}


def _sparing_board(turn: Turn, rules: list[str]) -> list[str]:
    """Let a rule such as `mcp__*` bind the run's other servers, and not the board's."""
    kept = []
    for rule in rules:
        if not servers.covers_board(rule):
            kept.append(rule)
        elif rule == "mcp__*":
            kept += map(servers.rule_for, turn.mcp_servers)
    return kept


def _shell_rules(commands: Iterable[str]) -> list[str]:
    """Return rules that match each command, with or without further arguments."""
    rules = []
    for command in commands:
        rules += [f"Bash({command})", f"Bash({command} *)"]
    return rules
