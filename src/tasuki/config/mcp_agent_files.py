"""Turns what another tool's agent file says about MCP into a profile's `mcp`.

Claude Code calls a tool `mcp__server__tool`, and Gemini CLI `mcp_server_tool`. A restriction that
cannot be kept exactly takes more away. It never takes less.
"""

import re
from typing import Any

from tasuki.config.front_matter import bare
from tasuki.config.vendor_permissions import entries
from tasuki.domain import mcp_rules
from tasuki.domain.mcp_rules import ALL, BOARD_SERVER, Rule, server_name

Settings = dict[str, Any]

_TOOL_NAMES = (
    r"mcp__(?P<server>.+?)(?:__(?P<tools>.+))?",
    r"mcp_(?P<server>[^_]+)(?:_(?P<tools>.+))?",
)
# OpenCode calls a tool `server_tool`, so a rule for anything but these may be about a server.
_OWN_TOOLS_OF_OPENCODE = r"[a-z]+|external_directory|doom_loop|apply_patch|plan_(enter|exit)"


def servers_in(settings: Settings) -> dict[str, Any]:
    """Return the file's servers by name, each with its definition, or with None if it has none."""
    written = settings.get("mcpservers") or []
    if isinstance(written, str):
        written = entries(written)
    if not isinstance(written, list):
        written = [written]

    servers: dict[str, Any] = {}
    for item in written:
        if isinstance(item, dict):
            servers |= item
        else:
            servers[str(item)] = None
    return {server_name(name): item for name, item in servers.items() if name != BOARD_SERVER}


def mcp_of(settings: Settings) -> tuple[str, ...] | None:
    """Return the profile's `mcp`, or None if the file says nothing about servers."""
    listed = _listed_tools(settings)
    allowed = [rule for rule in map(rule_for, listed or ()) if rule and rule.server != ALL]
    narrowed = {rule.server for rule in allowed}
    allowed += [Rule(name) for name in servers_in(settings) if name not in narrowed]

    disallowed = filter(None, map(rule_for, entries(settings.get("disallowedtools", ""))))
    excluded = [Rule(rule.server, rule.tools, excludes=True) for rule in disallowed]
    if allowed:
        written = map(str, [*allowed, *excluded])
        return tuple(dict.fromkeys(filter(mcp_rules.is_entry, written)))

    lists_all = listed is None or any(bare(entry) in (ALL, "all", "mcp*") for entry in listed)
    if excluded or not lists_all or _map_may_deny_a_server(settings):
        return ()
    return None


def rule_for(tool_name: str) -> Rule | None:
    """Return the rule that an entry of `tools` stands for, if it names a server's tools."""
    for pattern in _TOOL_NAMES:
        match = re.fullmatch(pattern, tool_name.partition("(")[0])
        if not match:
            continue
        if ALL in match["server"]:
            return Rule(ALL, match["tools"] or ALL)
        if match["server"] != BOARD_SERVER:
            return Rule(server_name(match["server"]), match["tools"] or ALL)
    return None


def _listed_tools(settings: Settings) -> list[str] | None:
    """Return the entries of the file's list of tools, or None if it has no list."""
    for key in ("tools", "allowedtools"):
        if key in settings and not isinstance(settings[key], dict):
            return entries(settings[key])
    return None


def _map_may_deny_a_server(settings: Settings) -> bool:
    for key in ("tools", "permission", "permissions"):
        rules = settings.get(key, {})
        if key == "tools" and not isinstance(rules, dict):
            continue
        if not isinstance(rules, dict):
            rules = {ALL: rules}
        for tool, action in rules.items():
            is_allowed = str(action).lower() in ("allow", "true", "yes")
            if not is_allowed and not re.fullmatch(_OWN_TOOLS_OF_OPENCODE, tool):
                return True
    return False
