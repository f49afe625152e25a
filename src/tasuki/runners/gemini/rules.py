"""Reads and matches the rules for tools in Gemini CLI's own policies and settings."""

import json
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from operator import itemgetter
from pathlib import Path
from typing import Any

from tasuki.domain.profiles import Tool
from tasuki.host.environment import Env
from tasuki.runners import shell_commands
from tasuki.runners.gemini.settings import user_folder
from tasuki.runners.restrictions import matches_command, read_settings, table, texts
from tasuki.runners.rights import Wish

Rule = dict[str, Any]

SHELL = "run_shell_command"
# Gemini CLI gives these priorities to the settings under `tools`.
_EXCLUDE_PRIORITY = 400
_CONFIRM_PRIORITY = 350
_CORE_PRIORITY = 250
_NOT_CORE_PRIORITY = 240


def configured_rules(env: Env, workspace: Path, checkout: Path | None) -> list[Rule]:
    """Collect the rules of the user's policies and of all settings files, strongest first."""
    folders = [user_folder(env), workspace / ".gemini"]
    if checkout:
        folders.append(checkout / ".gemini")
    layers = [read_settings(folder / "settings.json") for folder in dict.fromkeys(folders)]
    rules = list(_rules_in_settings(layers))

    user_settings = layers[0]
    policy_paths = [Path(path).expanduser() for path in texts(user_settings.get("policyPaths"))]
    for path in [user_folder(env) / "policies", *policy_paths]:
        rules += _rules_in_policies(path)
    return sorted(rules, key=itemgetter("priority"), reverse=True)


def wants_question(
    rules: list[Rule], tool_name: str, request: Wish, arguments: dict[str, Any] | None
) -> bool:
    """Say whether the strongest rule that matches a call wants a question.

    A request over ACP lacks the call's arguments, so there only its file or command is known.
    """
    arguments = arguments or {}
    variants = [{"file_path": request.target} | arguments]
    if request.tool is Tool.SHELL:
        commands = shell_commands.possible_commands(request.target)
        variants = [arguments | {"command": words} for words in commands]
    return any(_decision(rules, tool_name, variant) != "allow" for variant in variants)


def new_rule(tool_name: str | list[str], decision: str, priority: int) -> Rule:
    return {"toolName": tool_name, "decision": decision, "priority": priority}


def names_within(rule: Rule, tool_name: str) -> list[str]:
    """Return the names by which a rule covers a tool. `mcp_*` stands for all servers' tools."""
    names = texts(rule.get("toolName"))
    if "mcpName" in rule:
        return names if tool_name == "mcp_*" else []
    if _names_tool(rule, tool_name):
        return [tool_name]
    return [name for name in names if fnmatchcase(name, tool_name)]


def _rules_in_settings(layers: list[dict[str, Any]]) -> Iterator[Rule]:
    """Yield the settings under `tools` as rules."""
    core_tools: list[str] = []
    for layer in layers:
        tools = table(layer, "tools")
        for entry in texts(tools.get("exclude")):
            yield _rule_for_entry(entry, "deny", _EXCLUDE_PRIORITY)
        for entry in texts(tools.get("confirmationRequired")):
            yield _rule_for_entry(entry, "ask_user", _CONFIRM_PRIORITY)
        core_tools = texts(tools.get("core")) or core_tools

    for entry in core_tools:
        yield _rule_for_entry(entry, "allow", _CORE_PRIORITY)
    if core_tools:
        yield new_rule("*", "deny", _NOT_CORE_PRIORITY)


def _rule_for_entry(entry: str, decision: str, priority: int) -> Rule:
    """Read a tool's name, or `run_shell_command(git)` for the commands that begin with `git`."""
    name, _, prefix = entry.removesuffix(")").partition("(")
    if name not in (SHELL, "ShellTool"):
        return new_rule(name, decision, priority)

    rule = new_rule(SHELL, decision, priority)
    if prefix:
        rule["commandPrefix"] = prefix
    return rule


def _rules_in_policies(file_or_folder: Path) -> list[Rule]:
    paths = [file_or_folder]
    if not file_or_folder.is_file():
        paths = sorted(file_or_folder.glob("*.toml"))

    rules = []
    for path in paths:
        listed = read_settings(path).get("rule")
        if isinstance(listed, list):
            rules += [rule for rule in listed if _applies(rule)]
    return rules


def _applies(rule: Any) -> bool:
    """Say whether a policy's rule is valid, and holds when a person can be asked."""
    if not isinstance(rule, dict):
        return False
    if "mcpName" in rule:
        rule.setdefault("toolName", "*")
    if rule.get("decision") not in ("allow", "deny", "ask_user"):
        return False
    if not isinstance(rule.get("priority"), int):
        return False
    modes = texts(rule.get("modes")) or ["default"]
    return "default" in modes and rule.get("interactive") is not False


def _decision(rules: list[Rule], tool_name: str, arguments: dict[str, Any]) -> str:
    for rule in rules:
        # Which subagent calls, and what a server says of its tool, is not known here.
        if "subagent" in rule or ("toolAnnotations" in rule and rule["decision"] == "allow"):
            continue
        if "toolAnnotations" in rule and not tool_name.startswith("mcp_"):
            continue
        if _names_tool(rule, tool_name) and _matches(rule, arguments):
            return str(rule["decision"])
    return "allow"


def _names_tool(rule: Rule, tool_name: str) -> bool:
    patterns = texts(rule.get("toolName"))
    if "mcpName" in rule:
        patterns = [f"mcp_{rule['mcpName']}_{pattern}" for pattern in patterns]
    return any(fnmatchcase(tool_name, pattern) for pattern in patterns)


def _matches(rule: Rule, arguments: dict[str, Any]) -> bool:
    words = texts(arguments.get("command"))
    if "commandPrefix" in rule:
        return any(matches_command(f"{prefix} *", words) for prefix in texts(rule["commandPrefix"]))
    if words:
        arguments = arguments | {"command": " ".join(words)}

    pattern = str(rule.get("argsPattern", ""))
    if "commandRegex" in rule:
        pattern = f'"command":"(?:{rule["commandRegex"]})'

    # Gemini CLI shows the arguments to a pattern in this form.
    pairs = [
        "\0" + json.dumps({key: value}, ensure_ascii=False, separators=(",", ":"))[1:-1] + "\0"
        for key, value in sorted(arguments.items())
    ]
    try:
        return bool(re.search(pattern, f"{{{','.join(pairs)}}}"))
    except re.error:  # A pattern that Python cannot read may restrict, but never allow.
        return bool(rule["decision"] != "allow")
