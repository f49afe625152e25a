"""Opens the only ways out of a sandbox's network: its proxy, and the ports that are granted."""

import socket
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

from tasuki.domain.sandbox import AccessKind, SandboxAccess
from tasuki.sandbox import proxy_settings, relay
from tasuki.sandbox.allow_list import AllowList
from tasuki.sandbox.layout import Layout, variables_outside

if TYPE_CHECKING:
    from tasuki.sandbox.proxy import Proxy

_HTTPS_PORT = 443


class Network:
    """Listens inside one sandbox, and connects outside."""

    def __init__(
        self,
        layout: Layout,
        new_socket: Callable[[], socket.socket],
        on_refusal: Callable[[SandboxAccess], None],
    ) -> None:
        self._new_socket = new_socket
        self._on_refusal = on_refusal
        self._listeners: list[socket.socket] = []
        self._env = variables_outside(layout.workspace, layout.env)

        hosts = layout.granted(AccessKind.HOST)
        self._allow_list = AllowList(hosts, self._env, layout.checkout, layout.cache_folder)
        self.ports = {*map(int, layout.granted(AccessKind.PORT)), *self._allow_list.local_ports}

        relay.serve(self._listen(proxy_settings.PORT), self._to_proxy)
        for port in self.ports - {proxy_settings.PORT}:
            relay.forward(self._listen(port), partial(relay.connect_to_localhost, port))

    def allows_host(self, host: str) -> bool:
        return self._allow_list.allows(host, _HTTPS_PORT)

    def close(self) -> None:
        for listener in self._listeners:
            relay.stop(listener)

    def _listen(self, port: int) -> socket.socket:
        listener = self._new_socket()
        listener.bind((proxy_settings.ADDRESS, port))
        listener.listen(socket.SOMAXCONN)
        self._listeners.append(listener)
        return listener

    def _to_proxy(self, connection: socket.socket) -> None:
        self._proxy.handle(connection)

    @cached_property
    def _proxy(self) -> "Proxy":
        from tasuki.sandbox.proxy import Proxy  # Many runs never use the network.

        return Proxy(self._allow_list, self._env, self._on_refusal)
