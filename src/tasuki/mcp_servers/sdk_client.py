"""One connection to a third party's server. Only this and its transports use the MCP SDK.

The SDK is asynchronous and the worker is not, so each connection has a thread with an event loop.
"""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from tasuki.domain.mcp_settings import ServerSettings, Transport
from tasuki.mcp_servers import sdk_transports
from tasuki.mcp_servers.session import JsonObject, RpcError, no_such_method

_STATUSES_OF_SSE_SERVERS = (400, 404, 405)  # Such a server answers a POST to its address so.
_NO_HANDSHAKE = (types.UNSUPPORTED_PROTOCOL_VERSION, types.METHOD_NOT_FOUND)
_MOST_PAGES = 100

# The SDK logs addresses and a server's output, which may hold secrets.
for _name in ("mcp", "client", "httpx2", "httpcore2", "asyncio"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


class Lost(Exception):
    """The connection has ended, or could not be made."""

    def __init__(self, cause: str = "", *, was_sent: bool = True) -> None:
        super().__init__(cause)
        self.was_sent = was_sent  # The server may have acted on the request.


class Connection:
    """It starts to connect at once. A stdio server's `settings` are used as they are."""

    def __init__(
        self,
        settings: ServerSettings,
        stderr: Path,
        root: Path | None,
        on_new_tools: Callable[[], object],
    ) -> None:
        """`root` is the folder that the server is told to work in, if it asks."""
        self.ready: Future[JsonObject] = Future()  # The result is the server's introduction.
        self.has_ended = False
        self.last_status = 0  # An HTTP server answered the last request with this status.
        self._settings = settings
        self._stderr = stderr
        self._root = root
        self._on_new_tools = on_new_tools
        self._transport = settings.type
        self._client: Client | None = None
        self._closing = asyncio.Event()

        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._holding = asyncio.run_coroutine_threadsafe(self._hold(), self._loop)

    def send(
        self, method: str, params: JsonObject, on_progress: Callable[[JsonObject], None]
    ) -> Future[JsonObject]:
        """Make a request. Cancelling the future cancels it at the server too."""
        return asyncio.run_coroutine_threadsafe(self._send(method, params, on_progress), self._loop)

    def close(self) -> Future[None]:
        """Begin to end the server's program or its session. The future is done when that is."""
        self.has_ended = True
        self._loop.call_soon_threadsafe(self._closing.set)
        if not self.ready.done():
            self._holding.cancel()
        return self._holding

    async def _hold(self) -> None:
        """Connect, with the older ways of MCP too, and stay connected until `close`."""
        mode = "legacy"
        while True:
            try:
                await self._stay_connected(mode)
                self.has_ended = True
                return
            except Exception as group:
                error = _first_of(group)

            if self.ready.done():
                self.has_ended = True
                return
            # Older servers can stop at an unknown request, so the handshake is tried first.
            if mode == "legacy" and isinstance(error, MCPError) and error.code in _NO_HANDSHAKE:
                mode = "auto"
            elif not self._transport and self.last_status in _STATUSES_OF_SSE_SERVERS:
                self._transport, mode = Transport.SSE, "legacy"
            else:
                self.ready.set_exception(Lost(str(error) or type(error).__name__))
                return

    async def _stay_connected(self, mode: str) -> None:
        client = Client(
            sdk_transports.watched(self._open(), self._on_end),
            mode=mode,
            client_info=types.Implementation(name="tasuki", version="1"),
            list_roots_callback=self._list_roots if self._root else None,
            message_handler=self._on_message,
            validate_tool_results=False,  # The agent's program does that.
            cache=None,
        )
        async with client:
            self._client = client
            introduction = {"capabilities": _as_json(client.server_capabilities)}
            if client.server_info:
                introduction["serverInfo"] = _as_json(client.server_info)
            self.ready.set_result(introduction | {"instructions": client.instructions or ""})
            await self._closing.wait()

    def _open(self) -> Any:
        if self._settings.command:
            return sdk_transports.stdio(self._settings, self._stderr)
        if self._transport is Transport.SSE:
            return sdk_transports.sse(self._settings, self._on_response)
        return sdk_transports.http(self._settings, self._on_response)

    def _on_end(self) -> None:
        if self._client:
            self.has_ended = True

    async def _on_response(self, response: httpx2.Response) -> None:
        is_post = response.request.method == "POST"
        if is_post or not self.ready.done():
            self.last_status = response.status_code
        if is_post and response.is_error and self._transport is Transport.SSE:
            self._closing.set()  # The SDK would wait for an answer that never comes.

    async def _send(
        self, method: str, params: JsonObject, on_progress: Callable[[JsonObject], None]
    ) -> JsonObject:
        try:
            return _as_json(await self._request(method, params, on_progress))
        except SessionNotFoundError as error:
            raise Lost(str(error), was_sent=False) from None
        except ConnectionClosedError as error:
            raise Lost(str(error)) from None
        except MCPError as error:
            raise RpcError(error.code, error.message) from None
        except (ValueError, RuntimeError) as error:  # The request or its answer is not valid MCP.
            raise RpcError(types.INVALID_PARAMS, str(error)) from None

    async def _request(
        self, method: str, params: JsonObject, on_progress: Callable[[JsonObject], None]
    ) -> Any:
        async def report(progress: float, total: float | None, message: str | None) -> None:
            details = {"progress": progress, "total": total, "message": message}
            on_progress({name: value for name, value in details.items() if value is not None})

        client = self._client
        assert client
        name, arguments = str(params.get("name")), params.get("arguments")
        match method:
            case "tools/list":
                return await _all_tools(client)
            case "tools/call":
                return await client.call_tool(name, arguments, progress_callback=report)
            case "resources/list":
                return await client.list_resources(cursor=params.get("cursor"))
            case "resources/templates/list":
                return await client.list_resource_templates(cursor=params.get("cursor"))
            case "resources/read":
                return await client.read_resource(str(params.get("uri")))
            case "prompts/list":
                return await client.list_prompts(cursor=params.get("cursor"))
            case "prompts/get":
                return await client.get_prompt(name, arguments)
        raise no_such_method()

    async def _list_roots(self, context: Any) -> types.ListRootsResult:
        assert self._root
        return types.ListRootsResult.model_validate({"roots": [{"uri": self._root.as_uri()}]})

    async def _on_message(self, message: Any) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._on_new_tools()


async def _all_tools(client: Client) -> types.ListToolsResult:
    tools: list[types.Tool] = []
    cursor = None
    if client.server_capabilities.tools:
        for _ in range(_MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            tools += page.tools
            cursor = page.next_cursor
            if not cursor:
                break
    return types.ListToolsResult(tools=tools)


def _as_json(model: Any) -> JsonObject:
    return dict(model.model_dump(mode="json", by_alias=True, exclude_unset=True))


def _first_of(error: Exception) -> Exception:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return error
