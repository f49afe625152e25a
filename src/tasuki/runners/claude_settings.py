"""Writes the settings that hold Claude Code to a run's rights."""

import json
from collections.abc import Iterable
from pathlib import Path

from tasuki.domain.profiles import Tool
from tasuki.runners import claude_providers, claude_sandbox, shell_commands
from tasuki.runners.claude_permissions import TOOLS
from tasuki.runners.claude_rules import Rules
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import pattern_for


def write(turn: Turn, rules: Rules) -> Path:
    """Put the settings into a file, because a repository's rules may not fit on a command line."""
    variables = claude_providers.provider_variables(turn.checkout)
    settings: JsonObject = {"permissions": _permissions(turn, rules), "env": variables}
    if turn.box:
        # Only here do these variables outrank the user's own settings.
        variables |= claude_sandbox.shell_variables(turn, turn.box)
        settings["sandbox"] = {"enabled": False}
    elif claude_sandbox.uses_own(turn):
        settings["sandbox"] = claude_sandbox.own_settings(turn)

    path = turn.folder / "claude-settings.json"
    path.write_text(json.dumps(settings), "utf-8")
    return path


def _permissions(turn: Turn, rules: Rules) -> dict[str, list[str]]:
    rights = turn.rights
    allow = ["mcp__tasuki"]
    for line in rights.allowed:
        # Claude Code judges each part of a compound command by itself.
        allow += _shell_rules(shell_commands.split_at_operators(line))
    if rights.web:
        allow += TOOLS[Tool.WEB]

    ask = list(rules.ask)
    # Otherwise it would pass the commands that it considers harmless, without Tasuki's guard.
    if rights.narrowed or turn.box:
        ask.append("Bash")

    deny = [*_shell_rules(rights.forbidden), *rules.deny]
    if turn.box:  # A search of the whole workspace could otherwise find a token there.
        deny.append(f"Read(/{pattern_for(turn.workspace.resolve())}/.git/**/config)")
    return {"allow": allow, "ask": ask, "deny": deny}


def _shell_rules(commands: Iterable[str]) -> list[str]:
    """Return rules that match each command, with or without further arguments."""
    rules = []
    for command in commands:
        rules += [f"Bash({command})", f"Bash({command} *)"]
    return rules
