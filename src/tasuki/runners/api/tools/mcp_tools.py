"""Offers the board's tools, and those of the run's MCP servers."""

import re
import zlib
from base64 import b64decode
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from tasuki.domain.errors import ProgramFailed
from tasuki.domain.tool_schemas import ToolSpec
from tasuki.runners.api.tools.output import Handler, Output, of_image
from tasuki.runners.jsonrpc import Disconnected, JsonObject, Peer, RpcError
from tasuki.runners.protocol import McpServer, Observer, Turn
from tasuki.runners.transcript_lines import text_in
from tasuki.sandbox.commands import UNCONFINED

_VERSION = "2025-11-25"
_LONGEST_NAME = 64  # The providers refuse a tool with a longer name.


def board_tools(turn: Turn, *, with_roster: bool) -> list[Handler]:
    """The worker has these itself, so they need no relay. The roster is for `delegate`."""
    assert turn.built_in
    answer = turn.built_in.ask_board

    def run(name: str, arguments: dict[str, Any], _room: int) -> Output:
        return _as_output(answer("tools/call", {"name": name, "arguments": arguments}))

    specs = answer("tools/list", {"with_roster": with_roster})["tools"]
    return [Handler(spec, partial(run, spec["name"])) for spec in specs]


def connect(turn: Turn, observer: Observer, stack: ExitStack) -> list["Connection"]:
    return [
        Connection(name, server, turn, observer, stack) for name, server in turn.mcp_servers.items()
    ]


class Connection:
    """A relay to one server. It is a process of the run, so a stop also ends a long call."""

    def __init__(
        self, name: str, server: McpServer, turn: Turn, observer: Observer, stack: ExitStack
    ) -> None:
        errors = turn.folder / "relay-errors"
        relay = stack.enter_context(UNCONFINED.converse(server.argv, Path("/"), server.env, errors))
        self._peer = Peer(relay, observer, lambda _method, _params: None)
        try:
            client = {"name": "tasuki", "version": "1"}
            greeting = self._peer.call(
                "initialize", protocolVersion=_VERSION, capabilities={}, clientInfo=client
            )
            self._peer.notify("notifications/initialized")
            tools = self._peer.call("tools/list")["tools"]
        except (Disconnected, RpcError):
            raise ProgramFailed("api.no_tools", server=name) from None

        self.instructions = ""
        if greeting.get("instructions"):
            self.instructions = f"## About the tools of {name}\n\n{greeting['instructions']}"
        self.handlers = [
            Handler(_renamed(name, tool), partial(self._run, tool["name"])) for tool in tools
        ]

    def _run(self, tool: str, arguments: dict[str, Any], _room: int) -> Output:
        try:
            return _as_output(self._peer.call("tools/call", name=tool, arguments=arguments))
        except RpcError as error:
            return Output(str(error), is_error=True)
        except Disconnected:
            return Output("The tool's server can no longer be reached.", is_error=True)


def _renamed(server: str, tool: JsonObject) -> ToolSpec:
    """Give a tool a name that every provider accepts. A checksum keeps changed names apart."""
    full_name = f"{server}_{tool['name']}"
    name = re.sub(r"[^A-Za-z0-9_-]|^[0-9-]", "_", full_name)
    if name != full_name or len(name) > _LONGEST_NAME:
        checksum = f"_{zlib.crc32(full_name.encode(errors='replace')):08x}"
        name = name[: _LONGEST_NAME - len(checksum)] + checksum
    schema = {"type": "object", "properties": {}} | tool.get("inputSchema", {})
    return ToolSpec(name=name, description=tool.get("description") or "", inputSchema=schema)


def _as_output(result: JsonObject) -> Output:
    outputs = [_of_block(block) for block in result.get("content") or []]
    text = "\n".join(output.text for output in outputs)
    if not text and result.get("structuredContent"):
        text = str(result["structuredContent"])
    images = tuple(image for output in outputs for image in output.images)
    return Output(text, images, bool(result.get("isError")))


def _of_block(block: JsonObject) -> Output:
    match block:
        case {"type": "image", "data": str(data)}:
            try:
                return of_image("The result", b64decode(data))
            except ValueError:
                return Output("[a broken image]")
        case {"type": "resource", "resource": {"text": str(text)}}:
            return Output(text)
        case {"type": "resource_link", "uri": str(address)}:
            return Output(address)
    return Output(text_in(block) or f"[{block.get('type')} that cannot be shown]")
