"""Exchanges one JSON request and one JSON reply for each connection to a Unix socket.

A socket's path may have only about 100 bytes, so both ends name it from inside its folder.
"""

import json
import socket
import threading
from collections.abc import Callable
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any

_LARGEST_REQUEST = 64 << 20  # The unit is bytes.
_CALLER_TIMEOUT = 30  # A caller that stalls for this many seconds is dropped.
_UNLIMITED = -1


def listen(path: Path) -> socket.socket:
    """Return a socket that listens at a path.

    Call it before starting threads, because it changes the working folder for a moment.
    """
    server = socket.socket(socket.AF_UNIX)
    path.unlink(missing_ok=True)
    with chdir(path.parent):
        server.bind(path.name)
    server.listen(socket.SOMAXCONN)
    return server


def serve(path: Path, reply: Callable[[Any], Any]) -> None:
    """Answer in the background, one request at a time, until the process ends."""
    threading.Thread(target=_answer_forever, args=[listen(path), reply], daemon=True).start()


def call(path: Path, request: Any) -> Any:
    """Send a request, and return the reply."""
    with socket.socket(socket.AF_UNIX) as connection:
        with chdir(path.parent):
            connection.connect(path.name)
        _send(connection, request)
        connection.shutdown(socket.SHUT_WR)
        return _receive(connection, _UNLIMITED)


def _answer_forever(server: socket.socket, reply: Callable[[Any], Any]) -> None:
    while True:
        # A caller that dies or sends nonsense must not take the server with it.
        with suppress(OSError, ValueError, RecursionError):
            connection, _ = server.accept()
            with connection:
                connection.settimeout(_CALLER_TIMEOUT)
                request = _receive(connection, _LARGEST_REQUEST)
                _send(connection, reply(request))


def _send(connection: socket.socket, value: Any) -> None:
    connection.sendall(json.dumps(value).encode())


def _receive(connection: socket.socket, limit: int) -> Any:
    """Read to the end. A text that is cut at the limit is no valid JSON, and raises ValueError."""
    with connection.makefile("rb") as stream:
        return json.loads(stream.read(limit))
