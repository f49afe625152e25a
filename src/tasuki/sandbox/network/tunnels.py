"""Asks the user's own proxy for a tunnel, by HTTP or by SOCKS5."""

import socket

from tasuki.domain.messages import Message
from tasuki.sandbox.network import endpoints
from tasuki.sandbox.network.endpoints import Endpoint
from tasuki.sandbox.network.registries.settings import UserProxy

_LONGEST_REPLY = 1 << 16  # The unit is bytes.

# These numbers are from RFC 1928 and RFC 1929.
_SOCKS_VERSION = 5
_LOGIN_VERSION = 1
_NO_LOGIN = 0
_PASSWORD_LOGIN = 2
_CONNECT = 1
_NAME = 3
_ADDRESS_LENGTHS = {1: 4, 4: 16}


class ProxyFailed(OSError):
    """The user's proxy cannot be used. The text never holds its password."""

    def __init__(self, message: Message) -> None:
        super().__init__(str(message))


def by_http(opened: socket.socket, proxy: UserProxy, endpoint: Endpoint) -> None:
    """Ask with CONNECT, and leave the socket at the first byte of the tunnel."""
    request = f"CONNECT {endpoint} HTTP/1.1\r\nHost: {endpoint}\r\n"
    if proxy.login:
        request += f"Proxy-Authorization: {proxy.login}\r\n"
    opened.sendall(f"{request}\r\n".encode())

    # What follows the reply belongs to the tunnel, so the reply is read byte by byte.
    reply = bytearray()
    while not reply.endswith((b"\r\n\r\n", b"\n\n")) and len(reply) < _LONGEST_REPLY:
        byte = opened.recv(1)
        if not byte:
            break
        reply += byte
    status = reply.partition(b" ")[2][:3].decode("ascii", "ignore")
    if not status.startswith("2"):
        raise ProxyFailed(Message("sandbox_network.proxy_refused", status=status or "?"))


def by_socks(opened: socket.socket, proxy: UserProxy, endpoint: Endpoint) -> None:
    """Ask by the host's name, as the proxy may be the only one that can look it up."""
    opened.sendall(bytes([_SOCKS_VERSION, 2, _NO_LOGIN, _PASSWORD_LOGIN]))
    _, method = _receive(opened, 2)
    if method == _PASSWORD_LOGIN:
        user, password = endpoints.user_and_password(proxy.full_url)
        opened.sendall(bytes([_LOGIN_VERSION]) + _with_length(user) + _with_length(password))
        _check(_receive(opened, 2)[1])
    else:
        _check(method)

    destination = _with_length(endpoint.host.encode()) + endpoint.port.to_bytes(2, "big")
    opened.sendall(bytes([_SOCKS_VERSION, _CONNECT, 0, _NAME]) + destination)
    _, status, _, kind = _receive(opened, 4)
    _check(status)
    address_length = _ADDRESS_LENGTHS.get(kind) or _receive(opened, 1)[0]
    _receive(opened, address_length + 2)  # This is the proxy's own address and port.


def _with_length(value: bytes) -> bytes:
    value = value[:255]
    return bytes([len(value)]) + value


def _receive(opened: socket.socket, length: int) -> bytes:
    data = b""
    while len(data) < length:
        more = opened.recv(length - len(data))
        if not more:
            raise ProxyFailed(Message("sandbox_network.no_answer"))
        data += more
    return data


def _check(status: int) -> None:
    if status:
        raise ProxyFailed(Message("sandbox_network.proxy_refused", status=status))
