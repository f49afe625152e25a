"""Joins an agent's program to one of the MCP servers that the run's worker holds.

    python -I -S relay.py SOCKET NAME

It only copies bytes. Every run waits for this script to start, so it imports only modules that are
built in.
"""

import _socket
import _thread
import os
import sys

_CHUNK = 1 << 16


def main(socket_path: str, name: str) -> None:
    folder, socket_name = os.path.split(socket_path)
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        os.chdir(folder)  # A socket's path may have only about 100 bytes.
        connection.connect(socket_name)
        connection.sendall(os.fsencode(name) + b"\n")
        _thread.start_new_thread(_send_input, (connection,))
        _print_replies(connection)
    except OSError as error:
        os.write(2, f"The worker of this Tasuki run cannot be reached: {error}\n".encode())
        os._exit(1)
    os._exit(0)


def _send_input(connection: _socket.socket) -> None:
    try:
        for chunk in iter(lambda: os.read(0, _CHUNK), b""):
            connection.sendall(chunk)
        connection.shutdown(_socket.SHUT_WR)
    except OSError:
        os._exit(1)


def _print_replies(connection: _socket.socket) -> None:
    for chunk in iter(lambda: connection.recv(_CHUNK), b""):
        sys.stdout.buffer.write(chunk)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
