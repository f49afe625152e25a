"""Opens the only ways out of a sandbox's network: its proxy, and the ports that are granted."""

import socket
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.domain.sandbox import AccessKind, SandboxAccess
from tasuki.host.environment import Env
from tasuki.sandbox import outside
from tasuki.sandbox.layout import Layout
from tasuki.sandbox.network import proxy_settings, relay
from tasuki.sandbox.network.allow_list import AllowList
from tasuki.sandbox.network.endpoints import WEB_PORTS

if TYPE_CHECKING:
    from tasuki.sandbox.network.proxy import Proxy


class Network:
    """Listens inside one sandbox, and connects outside."""

    def __init__(self, layout: Layout, on_refusal: Callable[[SandboxAccess], None]) -> None:
        self._on_refusal = on_refusal
        self._listeners: list[socket.socket] = []
        self._env = _trusted_variables(layout)

        hosts = layout.granted(AccessKind.HOST)
        self._allow_list = AllowList(hosts, self._env, layout.checkout, layout.cache_folder)
        self.ports = {*map(int, layout.granted(AccessKind.PORT)), *self._allow_list.local_ports}

    def open(self, new_socket: Callable[[int], socket.socket]) -> None:
        """Start to listen. `new_socket` makes a socket of an address family inside."""

        def listen(address: str, port: int) -> socket.socket:
            listener = new_socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
            self._listeners.append(listener)
            listener.bind((address, port))
            listener.listen(socket.SOMAXCONN)
            return listener

        relay.serve(listen(proxy_settings.ADDRESS, proxy_settings.PORT), self._to_proxy)
        for port in self.ports - {proxy_settings.PORT}:
            connect = partial(relay.connect_to_localhost, port)
            relay.forward(listen("127.0.0.1", port), connect)
            with suppress(OSError):  # Some machines have no IPv6.
                relay.forward(listen("::1", port), connect)

    def allows_host(self, host: str) -> bool:
        return self._allow_list.allows(host, WEB_PORTS["https"])

    def close(self) -> None:
        for listener in self._listeners:
            relay.stop(listener)

    def _to_proxy(self, connection: socket.socket) -> None:
        self._proxy.handle(connection)

    @cached_property
    def _proxy(self) -> "Proxy":
        from tasuki.sandbox.network.proxy import Proxy  # Many runs never use the network.

        return Proxy(self._allow_list, self._env, self._on_refusal)


def _trusted_variables(layout: Layout) -> Env:
    """Return the variables without those that lead to programs or settings that a run can change.

    The checkout is among those places, because another run may have worked in it.
    """
    folders = [layout.workspace, *map(Path, layout.granted(AccessKind.WRITE))]
    if layout.checkout and str(layout.checkout) != layout.env.get("HOME"):
        folders.append(layout.checkout)

    env = layout.env
    for folder in folders:
        env = {
            name: value
            for name, value in outside.variables(folder, env).items()
            if name == "HOME" or not f"{value}/".startswith(f"{folder}/")
        }
    return env
