"""Opens connections for a sandbox: directly, or through the user's own proxy."""

import socket
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from ipaddress import ip_network
from typing import NamedTuple

from tasuki.domain.messages import Message
from tasuki.host.environment import Env
from tasuki.sandbox.network import endpoints
from tasuki.sandbox.network.endpoints import Endpoint, IPAddress
from tasuki.sandbox.network.registries.settings import UserProxy

_TIMEOUT = 30  # The unit is seconds.
_TIMEOUT_BEFORE_NEXT_ADDRESS = 5


class Destination(NamedTuple):
    """An endpoint that the allow-list has accepted."""

    endpoint: Endpoint
    ecosystem: str = ""  # The package managers that named it may have a proxy of their own.
    may_be_local: bool = False  # Only the user's own registries may be on this machine.


class Connection(NamedTuple):
    socket: socket.socket
    proxy: UserProxy | None  # If there is one, the socket expects a request for a proxy.


class LocalAddress(OSError):
    """The destination turned out to be this machine, or link-local."""


class Routes:
    """Chooses the way to a destination, as the user's own programs would outside."""

    def __init__(self, env: Env, configured: Sequence[UserProxy]) -> None:
        self._from_variables = proxies_in(env)
        self._configured = configured

    def open(self, destination: Destination, *, tunnel: bool) -> Connection:
        """Connect. With `tunnel`, the socket always leads to the destination itself."""
        if destination.endpoint.is_loopback:
            return _connect_directly(destination)

        scheme = "https" if tunnel else "http"
        own = [proxy for proxy in self._configured if proxy.ecosystem == destination.ecosystem]
        proxy = _choose([*own, *self._from_variables], scheme, destination.endpoint)
        if proxy:
            return _connect_through(proxy, destination, tunnel)
        try:
            return _connect_directly(destination)
        except (LocalAddress, ConnectionRefusedError):
            raise
        except OSError:
            # This network may have no way out but the proxy that some other tool has been given.
            proxy = _choose(self._configured, scheme, destination.endpoint)
            if not proxy:
                raise
            return _connect_through(proxy, destination, tunnel)


def proxies_in(env: Env) -> list[UserProxy]:
    """Return the proxies that the usual variables name, with the most specific ones first."""
    no_proxy = env.get("no_proxy") or env.get("NO_PROXY") or ""
    proxies = []
    for prefix, scheme in (("http", "http"), ("https", "https"), ("all", "")):
        url = env.get(f"{prefix}_proxy") or env.get(f"{prefix.upper()}_PROXY")
        if url:
            proxies.append(UserProxy(url, scheme, no_proxy))
    return proxies


def _choose(proxies: Sequence[UserProxy], scheme: str, endpoint: Endpoint) -> UserProxy | None:
    for proxy in proxies:
        if proxy.scheme in (scheme, ""):
            exceptions = proxy.no_proxy.lower().replace("|", " ").replace(",", " ").split()
            if any(_is_exception(entry, endpoint) for entry in exceptions):
                return None
            return proxy
    return None


def _is_exception(entry: str, endpoint: Endpoint) -> bool:
    """Say whether an entry of NO_PROXY, or of Java's nonProxyHosts, covers an endpoint."""
    entry = entry.removesuffix(f":{endpoint.port}").strip("[]")
    address = endpoints.as_address(endpoint.host)
    if address:
        with suppress(ValueError):
            return address in ip_network(entry, strict=False)
    if entry.endswith("*"):
        return endpoint.host.startswith(entry.rstrip("*"))
    domain = entry.lstrip("*").strip(".")
    return endpoint.host == domain or endpoint.host.endswith(f".{domain}")


def _connect_directly(destination: Destination) -> Connection:
    """Connect to the very addresses that were checked, as a second look-up could give others."""
    *first_addresses, last_address = _checked_addresses(destination)
    port = destination.endpoint.port
    for address in first_addresses:
        with suppress(OSError):
            opened = socket.create_connection((str(address), port), _TIMEOUT_BEFORE_NEXT_ADDRESS)
            return Connection(opened, None)
    return Connection(socket.create_connection((str(last_address), port), _TIMEOUT), None)


def _checked_addresses(destination: Destination) -> list[IPAddress]:
    if destination.endpoint.is_loopback and not destination.may_be_local:
        raise LocalAddress
    addresses = _look_up(destination.endpoint)
    if not destination.may_be_local and any(map(endpoints.is_local, addresses)):
        raise LocalAddress
    return addresses


def _look_up(endpoint: Endpoint) -> list[IPAddress]:
    """Return a host's addresses. IPv4 comes first, because IPv6 is more often broken."""
    results = socket.getaddrinfo(*endpoint, type=socket.SOCK_STREAM)
    found = [endpoints.as_address(str(result[4][0]).partition("%")[0]) for result in results]
    return sorted(filter(None, found), key=lambda address: address.version)


def _connect_through(proxy: UserProxy, destination: Destination, tunnel: bool) -> Connection:
    from tasuki.sandbox.network.tunnels import ProxyFailed, by_http, by_socks

    endpoint = proxy.endpoint
    if not endpoint or proxy.full_url.startswith("https://"):
        raise ProxyFailed(Message("sandbox_network.unknown_proxy"))

    with ExitStack() as on_failure:
        try:
            opened = on_failure.enter_context(socket.create_connection(endpoint, _TIMEOUT))
        except OSError as error:
            cause = error.strerror or str(error)
            raise ProxyFailed(Message("sandbox_network.proxy_unreachable", cause=cause)) from None

        # A proxy on this machine could reach the user's services, so the name is checked here
        # too. A name that only the proxy can look up is left to it.
        is_on_this_machine = opened.getsockname()[0] == opened.getpeername()[0]
        is_address = endpoints.as_address(destination.endpoint.host) is not None
        if endpoint.is_loopback or is_on_this_machine or is_address:
            with suppress(socket.gaierror):
                _checked_addresses(destination)

        connection = Connection(opened, None)
        if proxy.is_socks:
            by_socks(opened, proxy, destination.endpoint)
        elif tunnel:
            by_http(opened, proxy, destination.endpoint)
        else:
            connection = Connection(opened, proxy)
        on_failure.pop_all()
    return connection
