"""Serves the HTTP proxy that is a sandbox's only way to other hosts.

A connection carries one request, so a client cannot follow an allowed request with another one.
"""

import socket
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar
from urllib.parse import urlsplit

import h11

from tasuki.domain.messages import Message
from tasuki.domain.sandbox import AccessKind, SandboxAccess
from tasuki.host.environment import Env
from tasuki.sandbox.network import endpoints, relay
from tasuki.sandbox.network.allow_list import AllowList
from tasuki.sandbox.network.endpoints import Endpoint
from tasuki.sandbox.network.routes import Connection, LocalAddress, Routes

Head = TypeVar("Head", h11.Request, h11.Response)
Headers = list[tuple[bytes, bytes]]

_CHUNK = 1 << 16  # The unit is bytes.
_SILENCE = 600  # A request fails when either side says nothing for this many seconds.
_LINGER = 2  # A refused client may go on sending for this many seconds.

# These headers are about one connection, so they are not passed on to the next.
_NOT_PASSED_ON = {
    b"connection",
    b"expect",
    b"host",
    b"keep-alive",
    b"proxy-authenticate",
    b"proxy-authorization",
    b"proxy-connection",
    b"te",
    b"upgrade",
}


class _Rejected(Exception):
    """The proxy answers the request itself."""

    def __init__(self, status: int, message: Message) -> None:
        self.status = status
        self.message = message


class _Peer:
    """Speaks HTTP with one side of an exchange."""

    def __init__(self, connection: socket.socket, role: type[h11.CLIENT | h11.SERVER]) -> None:
        connection.settimeout(_SILENCE)
        self.socket = connection
        self.http = h11.Connection(role)

    def send(self, event: h11.Event) -> None:
        self.socket.sendall(self.http.send(event) or b"")

    def receive(self) -> object:
        while True:
            event = self.http.next_event()
            if event is not h11.NEED_DATA:
                return event
            self.http.receive_data(self.socket.recv(_CHUNK))

    def receive_head(self, kind: type[Head]) -> Head:
        event = self.receive()
        while isinstance(event, h11.InformationalResponse):
            event = self.receive()
        if not isinstance(event, kind):
            raise ConnectionResetError("The connection was closed.")
        return event

    def pass_body_to(self, other: "_Peer") -> None:
        event = self.receive()
        while isinstance(event, h11.Data):
            other.send(event)
            event = self.receive()
        other.send(h11.EndOfMessage())


class Proxy:
    """Serves CONNECT and plain HTTP for the hosts of an allow-list, and refuses all others."""

    def __init__(
        self, allow_list: AllowList, env: Env, on_refusal: Callable[[SandboxAccess], None]
    ) -> None:
        self._allow_list = allow_list
        self._routes = Routes(env, allow_list.configured_proxies)
        self._on_refusal = on_refusal

    def handle(self, connection: socket.socket) -> None:
        """Answer one request. Several threads may call this at once."""
        client = _Peer(connection, h11.SERVER)
        with suppress(OSError, h11.ProtocolError):
            try:
                self._answer(client)
            except _Rejected as rejection:
                _reject(connection, rejection)

    def _answer(self, client: _Peer) -> None:
        try:
            request = client.receive_head(h11.Request)
        except h11.RemoteProtocolError:
            raise _Rejected(400, Message("sandbox_network.bad_request")) from None
        endpoint = _endpoint_of(request)
        is_tunnel = request.method == b"CONNECT"

        connection = self._connect(endpoint, is_tunnel)
        self._allow_list.note_use(endpoint)
        with connection.socket:
            if is_tunnel:
                client.socket.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
                early_bytes, _ = client.http.trailing_data
                connection.socket.sendall(early_bytes)
                relay.join(client.socket, connection.socket)
            else:
                _exchange(client, request, endpoint, connection)

    def _connect(self, endpoint: Endpoint, is_tunnel: bool) -> Connection:
        destination = self._allow_list.find(endpoint)
        if not destination and endpoint.is_loopback:
            raise _Rejected(403, Message("sandbox_network.local_address", host=endpoint.host))
        if not destination:
            target = str(endpoint)
            if endpoint.port in endpoints.WEB_PORTS.values():
                target = target.rpartition(":")[0]
            self._on_refusal(SandboxAccess(AccessKind.HOST, target))
            raise _Rejected(403, Message("sandbox_network.refused", host=target))

        try:
            return self._routes.open(destination, tunnel=is_tunnel)
        except LocalAddress:
            message = Message("sandbox_network.local_address", host=endpoint.host)
            raise _Rejected(403, message) from None
        except OSError as error:
            raise _failure(endpoint, error.strerror or str(error)) from None


def _endpoint_of(request: h11.Request) -> Endpoint:
    target = request.target.decode("ascii", "replace")
    endpoint = None
    if request.method == b"CONNECT":
        endpoint = endpoints.of_url(f"https://{target}")
    # The answer to TRACE repeats the request, which would show the password of the user's proxy.
    elif target.lower().startswith("http://") and request.method.upper() != b"TRACE":
        endpoint = endpoints.of_url(target)
    if not endpoint:
        raise _Rejected(400, Message("sandbox_network.bad_request"))
    return endpoint


def _exchange(
    client: _Peer, request: h11.Request, endpoint: Endpoint, connection: Connection
) -> None:
    """Pass on a plain HTTP request and its response."""
    server = _Peer(connection.socket, h11.CLIENT)
    if client.http.they_are_waiting_for_100_continue:
        client.send(h11.InformationalResponse(status_code=100, headers=[]))
    try:
        server.send(_next_request(request, endpoint, connection))
        client.pass_body_to(server)
        response = server.receive_head(h11.Response)
    except (OSError, h11.ProtocolError):
        raise _failure(endpoint, Message("sandbox_network.no_answer")) from None

    status = response.status_code
    if connection.proxy and status == 407:
        raise _failure(endpoint, Message("sandbox_network.proxy_refused", status=status))
    # The error pages of some proxies quote the request, with the password in it.
    if connection.proxy and connection.proxy.login and status >= 400:
        headers = [header for header in response.headers if header[0] == b"www-authenticate"]
        client.send(h11.Response(status_code=status, headers=_next_headers(headers)))
        client.send(h11.EndOfMessage())
        return

    headers = _next_headers(response.headers.raw_items())
    client.send(h11.Response(status_code=status, reason=response.reason, headers=headers))
    server.pass_body_to(client)


def _next_request(request: h11.Request, endpoint: Endpoint, connection: Connection) -> h11.Request:
    """Build the request again around the checked host, so nobody can read another one from it."""
    host = str(endpoint).removesuffix(":80")
    url = urlsplit(request.target.decode("ascii", "replace"))
    target = url.path or "/"
    if url.query:
        target += f"?{url.query}"

    headers = [(b"Host", host.encode()), *_next_headers(request.headers.raw_items())]
    if connection.proxy:
        target = f"http://{host}{target}"
        if connection.proxy.login:
            headers.append((b"Proxy-Authorization", connection.proxy.login.encode()))
    return h11.Request(method=request.method, target=target.encode(), headers=headers)


def _next_headers(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    kept = [(name, value) for name, value in headers if name.lower() not in _NOT_PASSED_ON]
    # With two ways to tell where the body ends, the next server could see a second request in it.
    if any(name.lower() == b"transfer-encoding" for name, _ in kept):
        kept = [(name, value) for name, value in kept if name.lower() != b"content-length"]
    return [*kept, (b"Connection", b"close")]


def _failure(endpoint: Endpoint, cause: object) -> _Rejected:
    return _Rejected(502, Message("sandbox_network.unreachable", host=str(endpoint), cause=cause))


def _reject(connection: socket.socket, rejection: _Rejected) -> None:
    """Give the reason twice, because many programs show only the status line or only the body."""
    reason = " ".join(str(rejection.message).split())
    body = f"{reason}\n".encode()
    head = (
        f"HTTP/1.1 {rejection.status} {reason}\r\nContent-Type: text/plain; charset=utf-8\r\n"
        f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    )
    connection.sendall(head.encode("ascii", "replace") + body)

    # Closing with unread bytes would reset the connection, and the client would lose the answer.
    connection.shutdown(socket.SHUT_WR)
    connection.settimeout(_LINGER)
    deadline = time.monotonic() + _LINGER
    while connection.recv(_CHUNK) and time.monotonic() < deadline:
        pass
