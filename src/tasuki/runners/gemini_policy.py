"""The policy that holds Gemini CLI to a run's rights. It outranks all other rules, so it repeats their restrictions."""

import json
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tasuki.domain.profiles import Tool
from tasuki.host.environment import Env
from tasuki.runners.restrictions import matches_command, read_settings, table, texts
from tasuki.runners.rights import Rights, Wish, parts_of

Rule = dict[str, Any]

TOOLS = {
    Tool.READ: ["read_file", "read_many_files", "list_directory", "glob", "grep_search"],
    Tool.EDIT: ["write_file", "replace"],
    Tool.SHELL: ["run_shell_command"],
    Tool.WEB: ["web_fetch", "google_web_search"],
}
_SHELL = "run_shell_command"
_CONDITIONS = ("argsPattern", "commandPrefix", "commandRegex")
_OUR_PRIORITY, _HIGHEST_PRIORITY = 910, 999


def user_folder(env: Env) -> Path:
    return Path(env.get("GEMINI_CLI_HOME") or env.get("HOME") or Path.home(), ".gemini")


def own_rules(env: Env, workspace: Path, checkout: Path | None) -> list[Rule]:
    """Collect the rules of the user's policies, and of the user's and the repository's settings, strongest first."""
    home = user_folder(env)
    folders = dict.fromkeys(
        [home, *(folder / ".gemini" for folder in (workspace, checkout) if folder)]
    )
    settings = [read_settings(folder / "settings.json") for folder in folders]
    rules = list(_of_settings(settings))
    places = [Path(path).expanduser() for path in texts(settings[0].get("policyPaths"))]
    for place in [home / "policies", *places]:
        for path in [place] if place.is_file() else sorted(place.glob("*.toml")):
            listed = read_settings(path).get("rule")
            rules += filter(_applies, listed if isinstance(listed, list) else [])
    return sorted(rules, key=lambda rule: rule["priority"], reverse=True)


def policy(rights: Rights, rules: list[Rule]) -> str:
    """Write the policy. A rule that allows something only lifts the weaker restrictions, never the run's rights."""
    import tomli_w

    written: list[Rule] = [
        {"toolName": "*", "decision": "deny", "priority": _OUR_PRIORITY - 10},
        {
            "toolName": "mcp_*",
            "decision": "allow",
            "priority": _OUR_PRIORITY,
        },  # the board's is the only server
    ]
    priorities = sorted({rule["priority"] for rule in rules})
    for tool in rights.offered:
        usual = "allow" if rights.unasked(tool) else "ask_user"
        # Without a pattern, it would pass the commands that it holds to be harmless.
        anything = {"argsPattern": "."} if tool is Tool.SHELL else {}
        written.append(
            {"toolName": TOOLS[tool], "decision": usual, "priority": _OUR_PRIORITY} | anything
        )
        for rule in rules:
            if named := [name for name in TOOLS[tool] if _names(rule, name)]:
                decision = usual if rule["decision"] == "allow" else rule["decision"]
                priority = min(
                    _OUR_PRIORITY + 1 + priorities.index(rule["priority"]), _HIGHEST_PRIORITY
                )
                conditions = {key: rule[key] for key in _CONDITIONS if key in rule} or anything
                tool_name = named[0] if len(named) == 1 else named
                written.append(
                    {"toolName": tool_name, "decision": decision, "priority": priority} | conditions
                )
    return tomli_w.dumps({"rule": written})


def ask_about(rules: list[Rule], name: str, wish: Wish) -> bool:
    """Say whether the strongest rule that matches an edit or a command wants a question."""
    named = [rule for rule in rules if _names(rule, name)]
    targets = parts_of(wish.target) if wish.tool is Tool.SHELL else [[wish.target]]
    for words in targets:
        strongest = next((rule for rule in named if _matches(rule, name, words)), None)
        if strongest and strongest["decision"] != "allow":
            return True
    return False


def _of_settings(layers: list[Rule]) -> Iterator[Rule]:
    """Yield the settings under `tools` as rules, with the priorities that Gemini CLI gives them."""
    core: list[str] = []
    for tools in (table(layer, "tools") for layer in layers):
        for entry in texts(tools.get("exclude")):
            yield _entry(entry) | {"decision": "deny", "priority": 400}
        for entry in texts(tools.get("confirmationRequired")):
            yield _entry(entry) | {"decision": "ask_user", "priority": 350}
        core = texts(tools.get("core")) or core
    if core:
        yield from (_entry(entry) | {"decision": "allow", "priority": 250} for entry in core)
        yield {"toolName": "*", "decision": "deny", "priority": 240}


def _entry(text: str) -> Rule:
    """Read a tool's name, or `run_shell_command(git)` for the commands that begin so."""
    name, _, prefix = text.removesuffix(")").partition("(")
    if name not in (_SHELL, "ShellTool"):
        return {"toolName": name}
    return {"toolName": _SHELL, "commandPrefix": prefix} if prefix else {"toolName": _SHELL}


def _applies(rule: Any) -> bool:
    """Say whether a rule of a policy file is one for the main agent's own tools, when a person can be asked."""
    if not isinstance(rule, dict) or rule.keys() & {"mcpName", "subagent", "toolAnnotations"}:
        return False
    valid = rule.get("decision") in ("allow", "deny", "ask_user") and isinstance(
        rule.get("priority"), int
    )
    return (
        valid
        and "default" in (texts(rule.get("modes")) or ["default"])
        and rule.get("interactive") is not False
    )


def _names(rule: Rule, name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in texts(rule.get("toolName")))


def _matches(rule: Rule, name: str, words: list[str]) -> bool:
    if "commandPrefix" in rule:
        return any(matches_command(f"{prefix} *", words) for prefix in texts(rule["commandPrefix"]))
    pattern = (
        f'"command":"(?:{rule["commandRegex"]})'
        if "commandRegex" in rule
        else rule.get("argsPattern", "")
    )
    # A request does not hold the call's arguments, so this is the one that is known, as a pattern would see it.
    key = "command" if name == _SHELL else "file_path"
    argument = f'{{\0"{key}":{json.dumps(" ".join(words), ensure_ascii=False)}\0}}'
    try:
        return bool(re.search(str(pattern), argument))
    except re.error:
        return bool(rule["decision"] != "allow")
