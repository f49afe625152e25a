"""Serves a run's board tools on standard input and output. Its worker decides which there are, and carries them out."""

import json
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from tasuki.domain.errors import TasukiError
from tasuki.tools import line


async def _list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[types.Tool(**tool) for tool in line.call(line.DESCRIBE)])


async def _call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
    news = ""
    try:
        result, failed = line.send(params.name, params.arguments or {}), False
        news = line.call(line.NEWS)
    except TasukiError as error:
        result, failed = f"{error.code}: {error}", True
    text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    content = types.TextContent(type="text", text=f"{text}\n\n{news}".strip())
    return types.CallToolResult(content=[content], is_error=failed)


async def _serve() -> None:
    server: Server[Any] = Server("tasuki", on_list_tools=_list_tools, on_call_tool=_call_tool)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def serve() -> None:
    anyio.run(_serve)
