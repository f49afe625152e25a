"""Keeps a process that has loaded the worker's code, and has it fork a worker for each run.

Starting Python is most of a short run's time, and loaded code is most of a worker's memory. A fork
needs no start, and shares that memory. The other end is `worker/forking.py`.
"""

import json
import os
import socket
import time

from tasuki.host import preload, process_tree, processes
from tasuki.host.folders import BoardFolder

# After this many seconds, a new server picks up code that was edited in place, and a rotated log.
_LONGEST_LIFE = 300


class ForkServer:
    def __init__(self, folder: BoardFolder) -> None:
        self._folder = folder
        self._socket: socket.socket | None = None
        self._installed_at = 0.0
        self._expires_at = 0.0

    def start(self) -> None:
        """Start the server, unless one with the installed code is running."""
        # Where a run's mark is a variable, a worker must have it from its start.
        if not process_tree.marks_with_a_limit():
            return
        installed_at = preload.installed_at()
        is_current = self._installed_at == installed_at and time.monotonic() < self._expires_at
        if self._socket and is_current:
            return

        self.stop()
        self._installed_at = installed_at
        self._expires_at = time.monotonic() + _LONGEST_LIFE
        self._socket, servers_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._socket.setblocking(False)  # A frozen server must not stop the dispatcher.
        with servers_end:
            descriptor = servers_end.fileno()
            argv = [*processes.PYTHON, "-m", "tasuki.worker", "--fork", str(descriptor)]
            env = {**os.environ, **self._folder.variables}
            processes.detach(argv, env, self._folder.error_log, keep=[descriptor])

    def fork_worker(self, arguments: list[str], lock: int) -> bool:
        """Give the server a run and its lock. Return False if there is no server to take them.

        If the server dies before it has forked, the lock comes free as with any lost worker.
        """
        self.start()
        if not self._socket:
            return False
        try:
            socket.send_fds(self._socket, [json.dumps(arguments).encode()], [lock])
        except OSError:
            self.stop()
            return False
        return True

    def stop(self) -> None:
        """Let the server exit, after it has forked all the workers that were asked for."""
        if self._socket:
            self._socket.close()
            self._socket = None
