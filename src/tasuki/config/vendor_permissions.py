"""Translates the permissions in another tool's agent file into the rights of a profile.

A right that cannot be kept exactly is left out. It is never widened.
"""

import re
from fnmatch import fnmatchcase
from typing import Any

from tasuki.config.front_matter import bare, refuse_repeats
from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message, some_of
from tasuki.domain.profiles import Tool
from tasuki.domain.text import folded

KEYS = (
    *("tools", "allowedtools", "disallowedtools"),
    *("permission", "permissions", "permissionmode", "access", "hooks"),
)
_TOOL_NAMES = {
    Tool.READ: (
        *("read", "grep", "glob", "ls", "list", "readfile", "readmanyfiles"),
        *("grepsearch", "searchfilecontent", "listdirectory"),
    ),
    Tool.EDIT: ("edit", "write", "multiedit", "patch", "applypatch", "writefile", "replace"),
    Tool.SHELL: ("bash", "shell", "runshellcommand"),
    Tool.WEB: ("webfetch", "websearch", "googlewebsearch"),
}
_TOOL_BY_NAME = {name: tool for tool, names in _TOOL_NAMES.items() for name in names}
_ALL_TOOLS = ("*", "all", "alltools")
_NEGATIONS = ("except", "but", "no", "not", "without")
_ACTION_SYNONYMS = {"true": "allow", "yes": "allow", "false": "deny", "no": "deny"}
# An entry is a name, perhaps with a scope in brackets, as in `Bash(git log:*)`.
_ENTRY = re.compile(r"(?:[^\s,、，;()]|(?<!\s)\s*+\((?:[^()]|\([^()]*+\))*+\))+")


@immutable
class _Rule:
    """One rule of a permission map, as OpenCode writes them."""

    tool: str  # This is a pattern for the names of tools.
    scope: str  # This is a pattern for a command, a path or an address.
    action: str


class VendorRights:
    """Rights that begin with every tool, and that an agent file then narrows."""

    def __init__(self) -> None:
        self.tools = set(Tool)
        self.allow: list[str] = []
        self.deny: list[str] = []
        self.remarks: list[Message] = []  # These say what of the file does not apply as written.

    def apply(self, data: dict[str, Any]) -> None:
        """Apply the settings of an agent file."""
        for key in ("tools", "allowedtools", "permission", "permissions"):
            if key not in data:
                continue
            if isinstance(data[key], dict) or key.startswith("permission"):
                self._apply_permission_map(_as_map(data[key]))
            else:
                self._keep_only(entries(data[key]))

        for entry in entries(data.get("disallowedtools", "")):
            name, scope = _split(entry)
            for tool in _tools_disallowed_by(name):
                self._remove(tool, scope)

        self._apply_modes_and_hooks(data)
        if Tool.EDIT not in self.tools and (Tool.SHELL in self.tools or self.allow):
            self.remarks.append(Message("vendor_permissions.shell_changes_nothing"))
        if not self.tools:
            self.remarks.append(Message("vendor_permissions.no_tools"))

    def _apply_modes_and_hooks(self, data: dict[str, Any]) -> None:
        modes = {bare(str(data.get(key))) for key in ("permissionmode", "sandboxmode", "access")}
        if modes & {"bypasspermissions", "dangerfullaccess"}:
            self.remarks.append(Message("vendor_permissions.bypass_ignored"))

        has_guarding_hooks = "PreToolUse" in str(data.get("hooks"))
        if has_guarding_hooks:
            self.remarks.append(Message("vendor_permissions.hooks_not_run"))
            self._remove(Tool.SHELL)
        if has_guarding_hooks or modes & {"plan", "readonly"}:
            self._remove(Tool.EDIT)

    def _keep_only(self, listed: list[str]) -> None:
        """Apply a list of the tools that the agent may use."""
        if bare("".join(listed)) in _ALL_TOOLS or "*" in listed:
            return
        if any(bare(entry) in _NEGATIONS or entry[0] in "!-" for entry in listed):
            raise Invalid("vendor_permissions.tools_in_words")

        had_shell = Tool.SHELL in self.tools
        names_without_scope = [name for name, scope in map(_split, listed) if not scope]
        self.tools &= {_TOOL_BY_NAME.get(name) for name in names_without_scope}

        unknown_entries = []
        for entry in listed:
            name, scope = _split(entry)
            tool = _TOOL_BY_NAME.get(name)
            if entry.startswith("mcp_"):
                continue  # It becomes a part of the profile's `mcp`.
            if tool is None:
                unknown_entries.append(entry)
            elif tool is Tool.SHELL and had_shell and _is_prefix(scope):
                self.allow.append(_prefix_of(scope))
            elif scope and tool not in self.tools:
                self.remarks.append(Message("vendor_permissions.entry_left_out", entry=entry))
        if unknown_entries:
            names = some_of(unknown_entries)
            self.remarks.append(Message("vendor_permissions.unknown_tools", tools=names))

    def _remove(self, tool: Tool, scope: str = "") -> None:
        """Take away a tool within a scope. Only the shell can be taken away in part."""
        if tool is Tool.SHELL and scope:
            self.deny.append(_without_any_arguments(scope))
            return

        self.tools.discard(tool)
        if tool is Tool.SHELL:
            self.allow = []
        if scope:
            self.remarks.append(Message("vendor_permissions.tool_removed", tool=tool, scope=scope))

    def _apply_permission_map(self, permissions: dict[str, Any]) -> None:
        """Apply a map in OpenCode's form, in which the last rule that matches holds."""
        rules = _read_rules(permissions)
        had_shell = Tool.SHELL in self.tools
        for tool in Tool:
            mentioned = {rule.tool for rule in rules if _TOOL_BY_NAME.get(rule.tool) is tool}
            for name in sorted(mentioned or _TOOL_NAMES[tool]):
                may_allow = had_shell and tool is Tool.SHELL
                self._apply_rules(tool, _rules_in_force(rules, name), may_allow=may_allow)

    def _apply_rules(self, tool: Tool, rules: list[_Rule], *, may_allow: bool) -> None:
        # Tasuki confines a command or a fetch, or asks about it. A read or an edit just happens.
        cannot_ask = tool in (Tool.READ, Tool.EDIT)
        for index, rule in enumerate(rules):
            if rule.action == "deny" or (rule.action == "ask" and cannot_ask):
                self._remove(tool, _specific_scope(rule.scope))
            elif rule.action == "allow" and may_allow and _is_prefix(rule.scope):
                prefix = _prefix_of(rule.scope)
                if not any(_may_ask_about(later, prefix) for later in rules[index:]):
                    self.allow.append(prefix)


def entries(value: Any) -> list[str]:
    """Return the entries of a list, of a map, or of a text with commas or spaces between them."""
    text = _as_text(value)
    if re.search("[()]", _ENTRY.sub("", text)):
        raise Invalid("vendor_permissions.unclosed_bracket")
    unquoted = [entry.strip(" \"'") for entry in _ENTRY.findall(text)]
    return [entry for entry in unquoted if entry not in ("", "-")]


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        refuse_repeats(value)
        value = [name for name, setting in value.items() if _action_of(setting) == "allow"]
    if isinstance(value, list):
        return ",".join(map(str, value))
    return str(value).strip().removeprefix("[").removesuffix("]")


def _as_map(value: Any) -> dict[str, Any]:
    """Read a single action as a map in which it holds for everything."""
    if isinstance(value, dict):
        return value
    return {"*": value}


def _read_rules(permissions: dict[str, Any]) -> list[_Rule]:
    refuse_repeats(permissions)
    rules = []
    for name, setting in permissions.items():
        for scope, action in _as_map(setting).items():
            rules.append(_Rule(bare(name), scope, _action_of(action)))

    if any(rule.action not in ("allow", "ask", "deny") for rule in rules):
        raise Invalid("vendor_permissions.unknown_action")
    return rules


def _rules_in_force(rules: list[_Rule], tool_name: str) -> list[_Rule]:
    """Return the rules for one tool. A rule for every scope overrides all before it."""
    in_force: list[_Rule] = []
    for rule in rules:
        if fnmatchcase(tool_name, rule.tool):
            if rule.scope == "*":
                in_force.clear()
            in_force.append(rule)
    return in_force


def _may_ask_about(rule: _Rule, prefix: str) -> bool:
    """Say whether a rule may want a question about some command that begins with a prefix."""
    if rule.action != "ask":
        return False
    beginning = rule.scope.partition("*")[0]
    return beginning.startswith(prefix) or prefix.startswith(beginning.strip())


def _tools_disallowed_by(pattern: str) -> set[Tool]:
    if pattern in _ALL_TOOLS:
        return set(Tool)
    if pattern == "notebookedit":  # It is one of the editing tools, but it alone grants none.
        return {Tool.EDIT}
    return {tool for name, tool in _TOOL_BY_NAME.items() if fnmatchcase(name, pattern)}


def _split(entry: str) -> tuple[str, str]:
    """Return the name and the scope of an entry such as `Bash(git log:*)`."""
    name, _, scope = entry.removesuffix(")").partition("(")
    return bare(name), _specific_scope(scope.strip())


def _specific_scope(scope: str) -> str:
    """Return an empty scope for one that covers everything."""
    if scope == "*":
        return ""
    return scope


def _is_prefix(scope: str) -> bool:
    """Say whether a scope is a command with any further arguments, which is all `allow` takes."""
    return scope != "*" and scope.endswith("*") and "*" not in scope[:-1]


def _prefix_of(scope: str) -> str:
    return _without_any_arguments(scope).removesuffix("*")


def _without_any_arguments(scope: str) -> str:
    """Return `git log` for `git log:*` and for `git log *`."""
    return re.sub(r"[: ]\*$", "", scope)


def _action_of(value: Any) -> str:
    word = folded(str(value))
    return _ACTION_SYNONYMS.get(word, word)
