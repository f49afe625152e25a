"""Reads the tool calls that an agent reports over the Agent Client Protocol."""

import re
from collections.abc import Mapping

from tasuki.domain.profiles import Tool
from tasuki.runners.jsonrpc import JsonObject
from tasuki.runners.protocol import McpServer
from tasuki.runners.restrictions import table
from tasuki.runners.rights import Wish
from tasuki.runners.transcript_lines import describe_call

_FILE_TOOLS = {
    "read": Tool.READ,
    "search": Tool.READ,
    "edit": Tool.EDIT,
    "delete": Tool.EDIT,
    "move": Tool.EDIT,
}


def requests_in(call: JsonObject) -> list[Wish]:
    """Return everything that a call needs permission for."""
    kind = call.get("kind") or ""
    title = call.get("title") or ""
    arguments = table(call, "rawInput")

    if kind == "execute":
        if isinstance(arguments.get("command"), str):
            return [Wish(Tool.SHELL, arguments["command"])]
        return [Wish(Tool.SHELL, title)]
    if kind == "fetch":
        return [Wish(Tool.WEB, str(arguments.get("url") or title))]

    places = [*(call.get("locations") or []), *(call.get("content") or [])]
    paths = [place["path"] for place in places if "path" in place]
    if kind in _FILE_TOOLS and paths:
        return [Wish(_FILE_TOOLS[kind], path) for path in dict.fromkeys(paths)]
    return [Wish(None, describe_call(title, arguments))]


def describe(call: JsonObject) -> str:
    """Return a call's line for the transcript."""
    kind = call.get("kind")
    if kind == "execute":
        return describe_call("shell", {"command": call.get("title", "")} | table(call, "rawInput"))
    if kind in ("read", "edit", "delete", "move") and call.get("locations"):
        paths = ", ".join(place["path"] for place in call["locations"])
        return f"{kind} {paths}"

    title = call.get("title") or kind or "tool"
    return describe_call(title.removeprefix("tasuki_"), call.get("rawInput"))


def is_board_tool(call: JsonObject) -> bool:
    """Say whether a call goes to one of Tasuki's own tools."""
    return _is_call_to(call, "tasuki", r"\w+")


def is_mcp_tool(call: JsonObject, servers: Mapping[str, McpServer]) -> bool:
    """Say whether a call goes to a tool of one of the run's other MCP servers."""
    return any(
        _is_call_to(call, re.escape(name), re.escape(tool))
        for name, server in servers.items()
        for tool in server.tools
    )


def _is_call_to(call: JsonObject, server_pattern: str, tool_pattern: str) -> bool:
    """The protocol does not say whose tool it is. Each agent names that in the title in its way."""
    title = (
        rf"(mcp[_.]+)?{server_pattern}[_./:]+{tool_pattern}"
        rf"|{tool_pattern} \({server_pattern} MCP Server\)(: .*)?"
    )
    has_title = bool(re.fullmatch(title, call.get("title") or "", re.DOTALL))
    return has_title and call.get("kind") in (None, "other", "think")
