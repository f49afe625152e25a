"""Opens the streams of messages to a server: over its standard streams, HTTP or SSE."""

import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import anyio.from_thread
import anyio.to_thread
import httpx2
from mcp import types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage

from tasuki.domain.mcp_settings import ServerSettings
from tasuki.host.processes import Child
from tasuki.sandbox.commands import UNCONFINED

_HTTP_TIMEOUT = httpx2.Timeout(30, read=None)  # A call may take as long as the run.
_CLOSED = (anyio.BrokenResourceError, anyio.ClosedResourceError)

OnResponse = Callable[[httpx2.Response], Any]


@asynccontextmanager
async def stdio(server: ServerSettings, stderr: Path) -> AsyncIterator[Any]:
    """Start a program as Tasuki starts an agent's, so that it too ends with its worker."""
    to_client, incoming = anyio.create_memory_object_stream[SessionMessage]()
    outgoing, from_client = anyio.create_memory_object_stream[SessionMessage]()
    is_over = threading.Event()

    def read(child: Child) -> None:
        for line in child.lines():
            if is_over.is_set():
                return
            # Many servers also print lines that are no messages.
            with suppress(ValueError, *_CLOSED):
                message = types.jsonrpc_message_adapter.validate_json(line or "", by_name=False)
                anyio.from_thread.run(to_client.send, SessionMessage(message))

    async def keep_reading(child: Child) -> None:
        with to_client:
            await anyio.to_thread.run_sync(read, child)

    async def keep_writing(child: Child) -> None:
        async for item in from_client:
            line = item.message.model_dump_json(by_alias=True, exclude_unset=True)
            await anyio.to_thread.run_sync(child.send, line, abandon_on_cancel=True)

    argv = [server.command, *server.args]
    program = UNCONFINED.converse(argv, Path(server.cwd), server.env, stderr)
    with to_client, incoming, outgoing, from_client, program as child:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(keep_reading, child)
            tasks.start_soon(keep_writing, child)
            try:
                yield incoming, outgoing
            finally:
                is_over.set()
                incoming.close()
                tasks.cancel_scope.cancel()


@asynccontextmanager
async def http(server: ServerSettings, on_response: OnResponse) -> AsyncIterator[Any]:
    async with (
        _http_client(server, on_response) as client,
        streamable_http_client(server.url, http_client=client, max_sse_event_size=None) as streams,
    ):
        yield streams


@asynccontextmanager
async def sse(server: ServerSettings, on_response: OnResponse) -> AsyncIterator[Any]:
    def client(*_arguments: Any, **_options: Any) -> httpx2.AsyncClient:
        return _http_client(server, on_response)

    async with sse_client(
        server.url, httpx_client_factory=client, max_sse_event_size=None
    ) as streams:
        yield streams


@asynccontextmanager
async def watched(transport: Any, on_end: Callable[[], None]) -> AsyncIterator[Any]:
    """Report when the server's messages end. The SDK would only say so at the next request."""
    sender, receiver = anyio.create_memory_object_stream[Any]()

    async def pass_on(incoming: Any) -> None:
        with sender, suppress(*_CLOSED):
            async for message in incoming:
                await sender.send(message)
            on_end()

    with sender, receiver:
        async with transport as (incoming, outgoing), anyio.create_task_group() as tasks:
            tasks.start_soon(pass_on, incoming)
            yield receiver, outgoing
            tasks.cancel_scope.cancel()


def _http_client(server: ServerSettings, on_response: OnResponse) -> httpx2.AsyncClient:
    hooks = {"response": [on_response]}
    return httpx2.AsyncClient(headers=server.headers, timeout=_HTTP_TIMEOUT, event_hooks=hooks)
