"""Forks a worker for each run that the dispatcher sends. See `dispatcher/fork_server.py`.

The server has no thread and no open board, because a fork could not use either.
"""

import gc
import json
import os
import selectors
import signal
import socket
import sys
import time
from importlib import import_module
from pathlib import Path

from tasuki.host import preload

_LONGEST_ARGUMENTS = 1 << 16
# A worker that is forked early starts sooner, but later loads its own copy of the rest of the code.
_MOST_WORKERS_BEFORE_LOADING = 2


def serve(descriptor: int) -> list[str]:
    """Return only in a new worker, with its arguments. The server exits when the socket closes."""
    import_module("tasuki.worker.kinds.work")  # Most runs need it.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The kernel then collects ended workers.

    with socket.socket(fileno=descriptor) as connection:
        loader = _Loader()
        workers: list[int] = []
        while True:
            loader.load_until_readable(connection)
            data, locks, _, _ = socket.recv_fds(connection, _LONGEST_ARGUMENTS, maxfds=1)
            if not locks:
                sys.exit()

            workers = [pid for pid in workers if Path(f"/proc/{pid}").exists()]
            if len(workers) >= _MOST_WORKERS_BEFORE_LOADING:
                loader.load_all()

            gc.freeze()  # Otherwise a worker would copy each page that its collector visits.
            pid = os.fork()
            if pid == 0:
                os.setsid()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return [*json.loads(data), str(locks[0])]
            workers.append(pid)
            os.close(locks[0])


class _Loader:
    """Loads the rest of the code between runs, so that later workers share all of it."""

    def __init__(self) -> None:
        self._modules = preload.module_names()
        self._starts_at = time.monotonic() + preload.DELAY

    def load_all(self) -> None:
        for name in self._modules:
            import_module(name)

    def load_until_readable(self, connection: socket.socket) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(connection, selectors.EVENT_READ)
            while not selector.select(self._starts_at - time.monotonic()):
                name = next(self._modules, None)
                if not name:
                    return
                import_module(name)
