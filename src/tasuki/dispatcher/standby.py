"""Keeps one worker started ahead of its run, because starting Python is most of a handoff."""

import json
import os
import socket

from tasuki.host import process_tree, processes
from tasuki.host.folders import BoardFolder


class Standby:
    """A worker that has loaded its code and waits on a socket. It exits if that is closed."""

    def __init__(self, folder: BoardFolder) -> None:
        self._folder = folder
        self._socket: socket.socket | None = None

    def start(self) -> None:
        """Start the worker, unless one is already waiting."""
        # Where a run's mark is a variable, a worker must have it from its start.
        if self._socket or not process_tree.marks_with_a_limit():
            return
        self._socket, workers_end = socket.socketpair()
        with workers_end:
            descriptor = workers_end.fileno()
            argv = [*processes.PYTHON, "-m", "tasuki.worker", "--standby", str(descriptor)]
            env = {**os.environ, **self._folder.variables}
            processes.detach(argv, env, self._folder.error_log, keep=[descriptor])

    def hand_over(self, arguments: list[str], lock: int) -> bool:
        """Give the waiting worker a run and its lock. Return False if there is no such worker.

        If the worker dies before it has read them, the lock comes free as with any lost worker.
        """
        if not self._socket:
            return False
        try:
            socket.send_fds(self._socket, [json.dumps(arguments).encode()], [lock])
        except OSError:
            return False
        finally:
            self.dismiss()
        return True

    def dismiss(self) -> None:
        if self._socket:
            self._socket.close()
            self._socket = None
