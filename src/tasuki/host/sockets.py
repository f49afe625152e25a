"""One JSON request and one JSON reply per connection, over a Unix socket."""

import json
import socket
import threading
from collections.abc import Callable
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any

# A socket's path may have about 100 bytes, so both ends name it from inside its folder.

_LARGEST_REQUEST = 64 << 20


def serve(path: Path, reply: Callable[[Any], Any]) -> None:
    """Answer in the background, one request at a time, until the process ends. Call it before starting threads."""
    server = socket.socket(socket.AF_UNIX)
    path.unlink(missing_ok=True)
    with chdir(path.parent):
        server.bind(path.name)
    server.listen(socket.SOMAXCONN)

    def answer() -> None:
        while True:
            # A caller that dies or sends nonsense must not take the server with it.
            with suppress(OSError, ValueError, RecursionError), server.accept()[0] as connection:
                connection.settimeout(30)
                connection.sendall(
                    json.dumps(reply(_receive(connection, _LARGEST_REQUEST))).encode()
                )

    threading.Thread(target=answer, daemon=True).start()


def call(path: Path, request: Any) -> Any:
    with socket.socket(socket.AF_UNIX) as connection:
        with chdir(path.parent):
            connection.connect(path.name)
        connection.sendall(json.dumps(request).encode())
        connection.shutdown(socket.SHUT_WR)
        return _receive(connection)


def _receive(connection: socket.socket, limit: int = -1) -> Any:
    """A message that is cut at the limit is no valid JSON, so it raises ValueError."""
    with connection.makefile("rb") as data:
        return json.loads(data.read(limit))
