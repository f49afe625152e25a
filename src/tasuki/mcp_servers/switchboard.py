"""Listens for the relays of a run's agent, and connects each to the server that it names.

The socket has a folder of its own, which commands in the sandbox do not see. Otherwise a command
could call a tool that the agent's own rules deny.
"""

import socket
import threading
from contextlib import suppress
from pathlib import Path

from tasuki.host import sockets
from tasuki.mcp_servers.session import Server, Session
from tasuki.sandbox.process import BARE_PYTHON

_RELAY = Path(__file__).with_name("relay.py")
_LONGEST_NAME = 1000


class Switchboard:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.servers: dict[str, Server] = {}
        self._sessions: list[tuple[str, Session]] = []
        self._changed = threading.Condition()

    def listen(self) -> None:
        """Accept relays in the background until the worker exits. Call it before other threads."""
        self.folder.mkdir(exist_ok=True)
        listener = sockets.listen(self.folder / "socket")
        threading.Thread(target=self._accept_forever, args=[listener], daemon=True).start()

    def relay_to(self, name: str) -> tuple[str, ...]:
        """Return the command that an agent's program starts in place of a server."""
        return (*BARE_PYTHON, str(_RELAY), str(self.folder / "socket"), name)

    def wait_for_tools(self, seconds: float) -> list[str]:
        """Wait until the agent has listed every server's tools. Return those that it has not."""
        with self._changed:
            self._changed.wait_for(lambda: not self._unlisted(), seconds)
            return self._unlisted()

    def announce_new_tools(self, name: str) -> None:
        """Tell the agent that a server's list of tools has changed."""
        for server_name, session in list(self._sessions):
            if server_name == name:
                session.notify("notifications/tools/list_changed", {})

    def _unlisted(self) -> list[str]:
        listed = {name for name, session in self._sessions if session.has_listed_tools}
        return [name for name in self.servers if name not in listed]

    def _accept_forever(self, listener: socket.socket) -> None:
        while True:
            with suppress(OSError):
                connection, _ = listener.accept()
                threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with suppress(OSError), connection, connection.makefile("rb") as incoming:
            name = incoming.readline(_LONGEST_NAME).decode(errors="replace").strip()
            if name not in self.servers:
                return
            session = Session(self.servers[name], connection, self._on_listed)
            with self._changed:
                self._sessions.append((name, session))
            try:
                session.serve(incoming)
            finally:
                with self._changed:
                    self._sessions.remove((name, session))

    def _on_listed(self) -> None:
        with self._changed:
            self._changed.notify_all()
