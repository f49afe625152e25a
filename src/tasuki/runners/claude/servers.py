"""Gives Claude Code a run's MCP servers, and checks that it has them before a model is paid."""

import re
from fnmatch import fnmatchcase

from tasuki.domain.errors import ProgramFailed
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Turn

BOARD_PREFIX = "mcp__tasuki__"


def settings(turn: Turn) -> JsonObject:
    """Return the value of `--mcp-config`. Only `alwaysLoad` shows the tools at once."""
    program, *arguments = turn.board_server
    servers: JsonObject = {"tasuki": {"command": program, "args": arguments, "alwaysLoad": True}}
    for name, server in turn.mcp_servers.items():
        program, *arguments = server.argv
        env = dict(server.env)
        servers[name] = {"command": program, "args": arguments, "env": env, "alwaysLoad": True}
    return {"mcpServers": servers}


def rule_for(server: str) -> str:
    """Return the permission rule that names all the tools of a server."""
    return f"mcp__{re.sub('[^a-zA-Z0-9_-]', '_', server)}"


def covers_board(rule: str) -> bool:
    """Say whether a permission rule names the tool without which no task can end."""
    if rule == rule_for("tasuki"):
        return True
    return rule.startswith("mcp__") and fnmatchcase(f"{BOARD_PREFIX}complete", rule)


def are_ready(turn: Turn, statuses: list[JsonObject]) -> bool:
    """Judge Claude Code's answer to `mcp_status`, and raise an error if a server is missing."""
    by_name = {status["name"]: status for status in statuses}
    for name in ("tasuki", *turn.mcp_servers):
        if name not in by_name:
            raise ProgramFailed("claude.server_not_allowed", server=name)
        status = by_name[name]
        if status["status"] not in ("connected", "pending"):
            error = status.get("error") or status["status"]
            raise ProgramFailed("claude.server_failed", server=name, error=error)
    return all(status["status"] != "pending" for status in statuses)


def require_board_allowed(rules: list[JsonObject]) -> None:
    """Judge Claude Code's answer to `list_permission_rules`. It hides the tools that one denies."""
    for rule in rules:
        if rule.get("behavior") == "deny" and covers_board(rule["rule"]):
            raise ProgramFailed("claude.board_denied", rule=rule["rule"])
