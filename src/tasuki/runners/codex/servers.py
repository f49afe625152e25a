"""Gives Codex the run's MCP servers and the board's, and turns off all others."""

import re
from collections.abc import Sequence

from tasuki.host.environment import Env
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import Turn
from tasuki.runners.restrictions import table

BOARD = "tasuki"

_PREFIX = "mcp__"  # Codex puts this before a tool's name, unless the server's name begins with it.
_KEPT_SETTINGS = ("enabled_tools", "disabled_tools", "tools", "tool_timeout_sec")
_MODES_THAT_ASK = ("prompt", "writes")
_STARTUP_SECONDS = 120
_CALL_SECONDS = 30 * 86400  # The run's own time limit ends a call.


def for_thread(turn: Turn, loaded: JsonObject, of_checkout: JsonObject) -> JsonObject:
    """Return a thread's `mcp_servers`.

    `loaded` is the configuration that the thread starts from. The user's rules for a server's
    tools are taken from the configuration that Codex would have in the checkout.
    """
    taken = table(loaded, "mcp_servers")
    servers = {name: {"enabled": False} for name in taken}
    servers[_key(BOARD, taken)] = _entry(turn.board_server, turn.board_env)
    for name, server in turn.mcp_servers.items():
        rules = _rules(table(of_checkout, "mcp_servers", name))
        servers[_key(name, taken)] = _entry(server.argv, server.env) | rules
    return servers


def name_of(key: str) -> str:
    """Return the name of the server that Codex knows by this key."""
    return key.removeprefix(_PREFIX)


def _key(name: str, taken: JsonObject) -> str:
    """Avoid the name of an entry that Codex has, because it would mix that with the new one."""
    key = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if key in taken:
        return _PREFIX + key
    return key


def _entry(argv: Sequence[str], env: Env) -> JsonObject:
    program, *arguments = argv
    return {
        "command": program,
        "args": arguments,
        "env": dict(env),
        "enabled": True,
        "required": True,
        "default_tools_approval_mode": "approve",
        "omit_tools_from": ["deferred"],
        "startup_timeout_sec": _STARTUP_SECONDS,
        "tool_timeout_sec": _CALL_SECONDS,
    }


def _rules(own_entry: JsonObject) -> JsonObject:
    rules = {name: own_entry[name] for name in _KEPT_SETTINGS if own_entry.get(name) is not None}
    if own_entry.get("default_tools_approval_mode") in _MODES_THAT_ASK:
        rules["default_tools_approval_mode"] = own_entry["default_tools_approval_mode"]
    return rules
