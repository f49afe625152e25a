"""Carries TCP connections between the network of a sandbox and the network outside.

All the work is done in daemon threads, so none of it keeps a process from ending.
"""

import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

# Further connections wait in the listener's queue. Each takes two of a process's 1,024 files.
MOST_CONNECTIONS = 200
_CHUNK = 1 << 16  # The unit is bytes.
_CONNECT_TIMEOUT = 10  # The unit is seconds.


def serve(listener: socket.socket, handle: Callable[[socket.socket], None]) -> None:
    """Accept connections in the background until `stop`, and give each one its own thread.

    The socket must be listening. A connection is closed when `handle` returns.
    """
    threading.Thread(target=_accept_until_stopped, args=[listener, handle], daemon=True).start()


def forward(listener: socket.socket, connect: Callable[[], socket.socket]) -> None:
    """Join each connection to a new one from `connect`, in the background until `stop`."""

    def handle(connection: socket.socket) -> None:
        with connect() as other_end:
            join(connection, other_end)

    serve(listener, handle)


def stop(listener: socket.socket) -> None:
    """Close a listener. Open connections go on until their ends close them."""
    _shut_down(listener)  # Closing alone does not wake the thread that waits in `accept`.
    listener.close()


def connect_to_localhost(port: int) -> socket.socket:
    """Connect to a service of this machine, whether it listens on IPv4 or on IPv6."""
    try:
        return socket.create_connection(("127.0.0.1", port), _CONNECT_TIMEOUT)
    except ConnectionRefusedError:
        return socket.create_connection(("::1", port), _CONNECT_TIMEOUT)


def join(first: socket.socket, second: socket.socket) -> None:
    """Copy bytes in both directions, and return when both have ended."""
    for connection in (first, second):
        connection.settimeout(None)
        # The sender has already chosen how to group its bytes, so waiting for more only delays.
        with suppress(OSError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    replies = threading.Thread(target=_copy, args=[second, first], daemon=True)
    replies.start()
    _copy(first, second)
    replies.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    """Copy one direction, and pass its end on. The other direction stays open."""
    try:
        while True:
            data = source.recv(_CHUNK)
            if not data:
                break
            _acknowledge(source)
            try:
                target.sendall(data)
            except OSError:
                return  # The other direction still delivers what the target said before it left.
        target.shutdown(socket.SHUT_WR)
    except OSError:
        _shut_down(target)


def _acknowledge(connection: socket.socket) -> None:
    """Confirm received bytes at once. Linux would wait 40 ms, and many senders would wait too."""
    if sys.platform == "linux":
        with suppress(OSError):  # It may be no TCP socket.
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)


def _accept_until_stopped(listener: socket.socket, handle: Callable[[socket.socket], None]) -> None:
    free_places = threading.Semaphore(MOST_CONNECTIONS)

    def handle_and_close(connection: socket.socket) -> None:
        try:
            with connection, suppress(OSError):
                handle(connection)
        finally:
            free_places.release()

    while listener.fileno() != -1:
        free_places.acquire()
        try:
            connection, _ = listener.accept()
        except OSError:
            # Either the listener is being closed, or the process has no free file for now.
            free_places.release()
            time.sleep(0.05)
            continue
        threading.Thread(target=handle_and_close, args=[connection], daemon=True).start()


def _shut_down(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
