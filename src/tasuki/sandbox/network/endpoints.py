"""Gives each host and port one spelling, so that a list of them can be compared with a request."""

import re
import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import NamedTuple
from urllib.parse import unquote_to_bytes, urlsplit

from tasuki.domain.sandbox import LONGEST_HOST, ascii_host

IPAddress = IPv4Address | IPv6Address

WEB_PORTS = {"http": 80, "https": 443}


class Endpoint(NamedTuple):
    host: str  # It is as `normal_host` returns it.
    port: int

    def __str__(self) -> str:
        if ":" in self.host:
            return f"[{self.host}]:{self.port}"
        return f"{self.host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        """Say whether the host stands for this machine's loopback, without any look-up."""
        address = as_address(self.host)
        if address:
            return address.is_loopback or address.is_unspecified
        return self.host == "localhost" or self.host.endswith(".localhost")


def of_url(url: str, default_ports: dict[str, int] = WEB_PORTS) -> Endpoint | None:
    """Return the host and the port of an address, or None unless it has one of these schemes."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return None
    host = normal_host(parts.hostname or "")
    if not host or parts.scheme not in default_ports or port == 0:
        return None
    return Endpoint(host, port or default_ports[parts.scheme])


def normal_host(host: str) -> str | None:
    """Return a host in lower-case ASCII without a final dot, or None if it is not valid."""
    host = ascii_host(host) or ""
    host = host.lower().removesuffix(".")
    address = as_address(host.removeprefix("[").removesuffix("]"))
    if address:
        return str(address)
    if len(host) > LONGEST_HOST or not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*", host):
        return None
    return host


def as_address(host: str) -> IPAddress | None:
    """Return the IP address that a host spells out, or None if it is a name."""
    if not re.fullmatch(r"[0-9a-fx.:]+", host):
        return None
    with suppress(OSError):
        return IPv4Address(socket.inet_aton(host))  # Resolvers also accept `127.1` and `0x7f.1`.
    try:
        address = ip_address(host)
    except ValueError:
        return None
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        return address.ipv4_mapped
    return address


def is_local(address: IPAddress) -> bool:
    """Say whether an address belongs to this machine, or is link-local as a cloud's metadata is."""
    if address.is_loopback or address.is_unspecified or address.is_link_local:
        return True

    # Connecting a UDP socket sends nothing. It shows which of its addresses the kernel would use.
    family = {4: socket.AF_INET, 6: socket.AF_INET6}[address.version]
    try:
        with socket.socket(family, socket.SOCK_DGRAM) as probe:
            probe.connect((str(address), 1))
            return as_address(probe.getsockname()[0]) == address
    except OSError:
        return False


def user_and_password(url: str) -> tuple[bytes, bytes]:
    parts = urlsplit(url)
    return unquote_to_bytes(parts.username or ""), unquote_to_bytes(parts.password or "")


def login_of(url: str) -> str | None:
    """Return an address's user and password, as the value of a header for authorization."""
    from base64 import b64encode

    user, password = user_and_password(url)
    if not user and not password:
        return None
    return "Basic " + b64encode(user + b":" + password).decode()
