"""Has a sandbox run one command, and ends as that command does.

    python -I -S shim.py SOCKET VARIABLES [--notices] COMMAND...

The command gets this process's folder and standard streams. It gets the variables in the file
VARIABLES and none of this process's own, which may hold an agent's login.

Every command waits for this script to start, so it imports only modules that are built in.
"""

import _signal
import _socket
import marshal
import os
import sys

_STREAMS = b"".join(number.to_bytes(4, sys.byteorder) for number in (0, 1, 2))


def main(socket_path: str, variables_file: str, *argv: str) -> None:
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    wants_notices = argv[0] == "--notices"
    if wants_notices:
        argv = argv[1:]

    try:
        with open(variables_file, "rb") as file:  # noqa: PTH123
            variables = marshal.load(file)
        folder = os.getcwdb()  # noqa: PTH109
        request = ([os.fsencode(word) for word in argv], folder, variables, wants_notices)
        status, notices = _ask(socket_path, marshal.dumps(request))
    except (OSError, EOFError):
        os.write(2, b"Tasuki's sandbox has ended, so this command could not run to its end.\n")
        status, notices = -_signal.SIGKILL, b""

    if notices:
        os.write(2, notices)
    if status < 0:
        _die_of(-status)
    os._exit(status)


def _ask(socket_path: str, request: bytes) -> tuple[int, bytes]:
    """Send the request with the standard streams, and wait for the reply."""
    folder, name = os.path.split(socket_path)
    os.chdir(folder)  # A socket's path may have only about 100 bytes.
    connection = _socket.socket(_socket.AF_UNIX)
    connection.connect(name)
    streams = [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, _STREAMS)]
    connection.sendmsg([len(request).to_bytes(4)], streams)
    connection.sendall(request)

    # The reply comes from inside the sandbox, so it is only ever read as a number and a text.
    reply = connection.recv(1 << 16, _socket.MSG_WAITALL)
    if len(reply) < 2:
        raise EOFError
    return int.from_bytes(reply[:2], signed=True), reply[2:]


def _die_of(signal: int) -> None:
    """Pass on a kill. Any other signal is reported as a shell does, which leaves no core dump."""
    if signal in (_signal.SIGHUP, _signal.SIGINT, _signal.SIGKILL, _signal.SIGTERM):
        os.kill(os.getpid(), signal)
    os._exit(128 + signal)


if __name__ == "__main__":
    main(*sys.argv[1:])
