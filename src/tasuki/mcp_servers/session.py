"""Speaks MCP to an agent's program, as the server at the other end of one relay.

It does not use the MCP SDK, whose import would delay every run by a second.
"""

import json
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, Protocol

from tasuki.domain.errors import TasukiError

JsonObject = dict[str, Any]

# A client that prefers a later version, without a handshake, falls back to the last of these.
_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_LONGEST_MESSAGE = 64 << 20  # The unit is bytes.
_GEMINI_CLI = "gemini-cli-mcp-client"  # It gives this name in the handshake.

_PARSE_ERROR = -32700
_NO_SUCH_METHOD = -32601
_INTERNAL_ERROR = -32603


class RpcError(Exception):
    """A request is answered with this JSON-RPC error."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def no_such_method() -> RpcError:
    return RpcError(_NO_SUCH_METHOD, "Method not found")


def text_result(text: str, *, is_error: bool = False) -> JsonObject:
    """Return the result of a tool that answers with a text."""
    return {"content": [{"type": "text", "text": text}], "isError": is_error}


def _acceptable_to_gemini(result: JsonObject) -> JsonObject:
    """Keep Gemini CLI from rejecting a tool's text that is a JSON list, string or number.

    It parses such a text to fill a missing `structuredContent`, and then fails the call because
    that is not an object. It shows its model only `content`. Other agents prefer
    `structuredContent`, so they must not get an empty one.
    """
    if result.get("structuredContent") is not None:
        return result
    try:
        parsed = json.loads(result["content"][0]["text"])
    except (LookupError, TypeError, ValueError, RecursionError):
        return result
    if isinstance(parsed, dict):
        return result
    return result | {"structuredContent": {}}


class Request:
    """One request of the agent, from its arrival to its answer."""

    def __init__(self, session: "Session", method: str, params: JsonObject) -> None:
        self.method = method
        self.params = params
        self.is_cancelled = False
        self._session = session

    def report_progress(self, progress: JsonObject) -> None:
        """Pass on a server's progress, if the agent has asked for it."""
        token = (self.params.get("_meta") or {}).get("progressToken")
        if token is not None:
            self._session.notify("notifications/progress", progress | {"progressToken": token})


class Server(Protocol):
    """The board's tools, or a third party's server."""

    takes_turns: bool  # It answers one request after the other, in their order.

    def introduction(self) -> JsonObject:
        """Return its `serverInfo` and `capabilities`, and its `instructions` if it has any."""

    def answer(self, request: Request) -> JsonObject:
        """Return a request's result, or raise `RpcError`."""


class Session:
    def __init__(
        self, server: Server, connection: socket.socket, on_listed: Callable[[], None]
    ) -> None:
        self.has_listed_tools = False
        self._is_gemini = False
        self._server = server
        self._connection = connection
        self._on_listed = on_listed
        self._writing = threading.Lock()
        self._open_requests: dict[str | int, Request] = {}

    def serve(self, incoming: IO[bytes]) -> None:
        """Answer until the agent's program closes its end, or sends a message that is too long."""
        try:
            for line in iter(lambda: incoming.readline(_LONGEST_MESSAGE), b""):
                if len(line) == _LONGEST_MESSAGE:
                    return
                if line.strip():
                    self._receive(line)
        finally:
            for request in list(self._open_requests.values()):
                request.is_cancelled = True

    def notify(self, method: str, params: JsonObject) -> None:
        self._send(method=method, params=params)

    def _receive(self, line: bytes) -> None:
        try:
            message = json.loads(line.decode(errors="replace"))
            request_id = message.get("id")
            method = message.get("method")
            params = dict(message.get("params") or {})
        except (ValueError, TypeError, AttributeError, RecursionError):
            self._send(id=None, error={"code": _PARSE_ERROR, "message": "Parse error"})
            return

        if method == "notifications/cancelled":
            self._cancel(params.get("requestId"))
        if not isinstance(method, str) or not isinstance(request_id, str | int):
            return  # It is a notification or an answer.

        request = Request(self, method, params)
        self._open_requests[request_id] = request
        if self._server.takes_turns:
            self._answer(request_id, request)
        else:
            threading.Thread(target=self._answer, args=[request_id, request], daemon=True).start()

    def _cancel(self, request_id: object) -> None:
        for open_id, request in list(self._open_requests.items()):
            if open_id == request_id:
                request.is_cancelled = True

    def _answer(self, request_id: str | int, request: Request) -> None:
        reply: JsonObject
        try:
            reply = {"result": self._result_of(request)}
        except RpcError as error:
            reply = {"error": {"code": error.code, "message": str(error)}}
        except TasukiError as error:
            reply = {"error": {"code": _INTERNAL_ERROR, "message": str(error)}}
        except Exception as error:  # The agent must get an answer. The text may hold a secret.
            reply = {"error": {"code": _INTERNAL_ERROR, "message": type(error).__name__}}

        self._open_requests.pop(request_id, None)
        if not request.is_cancelled:
            self._send(id=request_id, **reply)
        if request.method == "tools/list" and "result" in reply:
            self.has_listed_tools = True
            self._on_listed()

    def _result_of(self, request: Request) -> JsonObject:
        if request.method == "ping":
            return {}
        if request.method == "tools/call" and self._is_gemini:
            return _acceptable_to_gemini(self._server.answer(request))
        if request.method != "initialize":
            return self._server.answer(request)

        client = request.params.get("clientInfo")
        self._is_gemini = isinstance(client, dict) and client.get("name") == _GEMINI_CLI
        version = request.params.get("protocolVersion")
        if version not in _VERSIONS:
            version = _VERSIONS[-1]
        return self._server.introduction() | {"protocolVersion": version}

    def _send(self, **message: Any) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}) + "\n"
        with self._writing, suppress(OSError):
            self._connection.sendall(line.encode())
