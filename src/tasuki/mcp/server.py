"""An MCP server on standard input and output, for a run's tools or a person's."""

import io
import json
import sys
from typing import Any, Protocol

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from tasuki.agent_tools import socket
from tasuki.domain.errors import OverLimit, TasukiError

_LONGEST_MESSAGE = 32 << 20


class Tools(Protocol):
    def describe(self) -> list[dict[str, Any]]: ...

    async def call(self, name: str, arguments: dict[str, Any]) -> str: ...


class RunTools:
    """Its worker decides which there are, and carries them out."""

    def describe(self) -> list[dict[str, Any]]:
        return list(socket.call(socket.DESCRIBE))

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        result = socket.send(name, arguments)
        text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
        return f"{text}\n\n{socket.call(socket.NEWS)}".strip()


class _BoundedInput(io.TextIOWrapper):
    """Standard input that ends at a message which is too long, instead of holding it in memory."""

    too_long = False

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        message = super().readline(_LONGEST_MESSAGE + 1)
        self.too_long = len(message) > _LONGEST_MESSAGE
        return "" if self.too_long else message


def serve(tools: Tools) -> None:
    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool(**tool) for tool in tools.describe()])

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            text, failed = await tools.call(params.name, params.arguments or {}), False
        except TasukiError as error:
            text, failed = f"{error.code}: {error}", True
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text)], is_error=failed
        )

    async def run() -> None:
        server: Server[Any] = Server("tasuki", on_list_tools=list_tools, on_call_tool=call_tool)
        async with stdio_server(anyio.wrap_file(stdin)) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    stdin = _BoundedInput(sys.stdin.buffer, encoding="utf-8", errors="replace")
    anyio.run(run)
    if stdin.too_long:
        raise OverLimit(
            f"A message to the MCP server can have at most {_LONGEST_MESSAGE:,} characters."
        )
