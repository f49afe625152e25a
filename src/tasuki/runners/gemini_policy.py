"""Writes the policy that holds Gemini CLI to a run's rights.

That policy outranks all other rules, so it must repeat their restrictions.
"""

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
from tasuki.runners.restrictions import home_folder, matches_command, read_settings, table, texts
from tasuki.runners.rights import Rights, Wish

Rule = dict[str, Any]

_SHELL = "run_shell_command"
TOOLS = {
    Tool.READ: ["read_file", "read_many_files", "list_directory", "glob", "grep_search"],
    Tool.EDIT: ["write_file", "replace"],
    Tool.SHELL: [_SHELL],
    Tool.WEB: ["web_fetch", "google_web_search"],
}
# These also read the instructions in the folders that they use. So do the tools that edit.
READS_WITH_CONTEXT = ["read_file", "read_many_files", "list_directory"]
_BACKGROUND_TOOLS = ["list_background_processes", "read_background_output"]
_CONDITIONS = ("argsPattern", "commandPrefix", "commandRegex")

# Tasuki's policy uses these priorities. The rules that it repeats rank above its own.
_DENY_ALL_PRIORITY = 900
_RIGHTS_PRIORITY = 910
_HIGHEST_PRIORITY = 999
# Gemini CLI gives these priorities to the settings under `tools`.
_EXCLUDE_PRIORITY = 400
_CONFIRM_PRIORITY = 350
_CORE_PRIORITY = 250
_NOT_CORE_PRIORITY = 240

# A request shows only the beginning of a fetch's text, so a second address could go unseen.
_ONE_ADDRESS_AT_A_TIME = {
    "toolName": "web_fetch",
    "argsPattern": "://.*://",
    "decision": "deny",
    "priority": _HIGHEST_PRIORITY,
    "denyMessage": "Fetch one address at a time.",
}


def user_folder(env: Env) -> Path:
    return Path(env.get("GEMINI_CLI_HOME") or home_folder(env), ".gemini")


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


def policy(rights: Rights, rules: list[Rule]) -> str:
    """Return the text of the policy file."""
    import tomlkit

    policy_rules = [
        _rule("*", "deny", _DENY_ALL_PRIORITY),
        _rule("mcp_*", "allow", _RIGHTS_PRIORITY),  # The board's is the only MCP server.
    ]
    for tool in rights.offered:
        for name in TOOLS[tool]:
            policy_rules += _rules_for_tool(name, asks_tasuki(rights, tool, name), rules)
    if rights.shell:
        policy_rules.append(_rule(_BACKGROUND_TOOLS, "allow", _RIGHTS_PRIORITY))
    if not rights.web:
        policy_rules.append(_ONE_ADDRESS_AT_A_TIME)
    return tomlkit.dumps({"rule": policy_rules})


def tool_of(call: dict[str, Any]) -> str:
    """Return the name of the tool that a call uses, with which its id begins."""
    return str(call["toolCallId"]).partition("__")[0]


def asks_tasuki(rights: Rights, tool: Tool, tool_name: str) -> bool:
    """Say whether Gemini CLI asks before each use of a tool, whatever the user's rules allow."""
    if rights.view and tool_name in READS_WITH_CONTEXT:
        return True
    return not rights.always_allows(tool)


def wants_question(rules: list[Rule], tool_name: str, request: Wish) -> bool:
    """Say whether the strongest rule that matches a file or a command wants a question."""
    targets = [[request.target]]
    if request.tool is Tool.SHELL:
        targets = shell_commands.possible_commands(request.target)
    return any(_decision(rules, tool_name, words) != "allow" for words in targets)


def _rule(tool_name: str | list[str], decision: str, priority: int) -> Rule:
    return {"toolName": tool_name, "decision": decision, "priority": priority}


def _rules_for_tool(tool_name: str, asks: bool, rules: list[Rule]) -> Iterator[Rule]:
    """Yield Tasuki's rule for a tool, and above it the configured rules in their own order."""
    usual_decision = "ask_user" if asks else "allow"
    match_all = {}
    if tool_name == _SHELL:
        # Without a pattern, Gemini CLI would pass the commands that it considers harmless.
        match_all = {"argsPattern": "."}
    yield _rule(tool_name, usual_decision, _RIGHTS_PRIORITY) | match_all

    priorities = sorted({rule["priority"] for rule in rules})
    for rule in rules:
        if not _names_tool(rule, tool_name):
            continue

        decision = rule["decision"]
        if decision == "allow":  # It only lifts weaker restrictions, never the run's rights.
            decision = usual_decision
        rank = priorities.index(rule["priority"])
        priority = min(_RIGHTS_PRIORITY + 1 + rank, _HIGHEST_PRIORITY)
        conditions = {key: rule[key] for key in _CONDITIONS if key in rule}
        yield _rule(tool_name, decision, priority) | (conditions or match_all)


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
        yield _rule("*", "deny", _NOT_CORE_PRIORITY)


def _rule_for_entry(entry: str, decision: str, priority: int) -> Rule:
    """Read a tool's name, or `run_shell_command(git)` for the commands that begin with `git`."""
    name, _, prefix = entry.removesuffix(")").partition("(")
    if name not in (_SHELL, "ShellTool"):
        return _rule(name, decision, priority)

    rule = _rule(_SHELL, decision, priority)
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
    """Say whether a policy's rule is for the main agent's own tools, when a person can be asked."""
    if not isinstance(rule, dict) or rule.keys() & {"mcpName", "subagent", "toolAnnotations"}:
        return False
    if rule.get("decision") not in ("allow", "deny", "ask_user"):
        return False
    if not isinstance(rule.get("priority"), int):
        return False
    modes = texts(rule.get("modes")) or ["default"]
    return "default" in modes and rule.get("interactive") is not False


def _decision(rules: list[Rule], tool_name: str, words: list[str]) -> str:
    for rule in rules:
        if _names_tool(rule, tool_name) and _matches(rule, tool_name, words):
            return str(rule["decision"])
    return "allow"


def _names_tool(rule: Rule, tool_name: str) -> bool:
    return any(fnmatchcase(tool_name, pattern) for pattern in texts(rule.get("toolName")))


def _matches(rule: Rule, tool_name: str, words: list[str]) -> bool:
    if "commandPrefix" in rule:
        return any(matches_command(f"{prefix} *", words) for prefix in texts(rule["commandPrefix"]))

    pattern = str(rule.get("argsPattern", ""))
    if "commandRegex" in rule:
        pattern = f'"command":"(?:{rule["commandRegex"]})'

    # A request lacks the call's arguments. This is the one that is known, as a pattern sees it.
    key = "file_path"
    if tool_name == _SHELL:
        key = "command"
    value = json.dumps(" ".join(words), ensure_ascii=False)
    try:
        return bool(re.search(pattern, f'{{\0"{key}":{value}\0}}'))
    except re.error:  # A pattern that Python cannot read may restrict, but never allow.
        return bool(rule["decision"] != "allow")
