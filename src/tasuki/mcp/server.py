"""An MCP server on standard input and output, for a run's tools or a person's."""

import io
import sys
from typing import Any, Protocol

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from tasuki.agent_tools import socket
from tasuki.domain.errors import OverLimit, TasukiError
from tasuki.domain.tool_schemas import ToolSpec

_LONGEST_MESSAGE = 32 * 1024 * 1024  # characters


class Tools(Protocol):
    def describe(self) -> list[ToolSpec]:
        """List the tools, each with its name, description and input schema."""

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        """Carry out a tool, and return the text for the model."""


class RunTools:
    """The board tools of a run. Its worker decides which there are, and carries them out."""

    def describe(self) -> list[ToolSpec]:
        return list(socket.call(socket.DESCRIBE))

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        return socket.reply_for_model(socket.send, name, arguments)


class _BoundedInput(io.TextIOWrapper):
    """Standard input that ends at a message which is too long, instead of holding it in memory."""

    too_long = False

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        message = super().readline(_LONGEST_MESSAGE + 1)
        self.too_long = len(message) > _LONGEST_MESSAGE
        if self.too_long:
            return ""
        return message


def serve(tools: Tools) -> None:
    """Serve the tools until standard input ends."""
    stdin = _BoundedInput(sys.stdin.buffer, encoding="utf-8", errors="replace")
    anyio.run(_serve, tools, stdin)
    if stdin.too_long:
        raise OverLimit("mcp.message_too_long", limit=_LONGEST_MESSAGE)


async def _serve(tools: Tools, stdin: _BoundedInput) -> None:
    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(types.Tool.model_validate, tools.describe())))

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            text = await tools.call(params.name, params.arguments or {})
        except TasukiError as error:
            return _result(socket.error_for_model(error), is_error=True)
        return _result(text, is_error=False)

    server: Server[Any] = Server("tasuki", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server(anyio.wrap_file(stdin)) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _result(text: str, *, is_error: bool) -> types.CallToolResult:
    content = types.TextContent(type="text", text=text)
    return types.CallToolResult(content=[content], is_error=is_error)
