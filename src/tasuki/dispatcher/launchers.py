"""Starting workers: what a launcher is, and the one that starts them on this machine."""

import json
import os
from collections.abc import Callable
from typing import Protocol

from tasuki import runners
from tasuki.board import Board
from tasuki.domain.hosts import Host, Service
from tasuki.domain.limits import Limits
from tasuki.domain.runs import Run
from tasuki.host import locks, process_tree, processes
from tasuki.host.folders import BoardFolder

MOST_LAUNCHES = 25


class Launcher(Protocol):
    def hosts(self) -> list[Host]:
        """Where it can start workers now."""

    def launch(self, run: Run) -> None:
        """Safe to repeat: a run that has a worker, or waits for one, gets no second."""


class Local:
    def __init__(self, board: Board, service: Service = Service.DISPATCHER) -> None:
        self._board, self._service = board, service

    def hosts(self) -> list[Host]:
        from tasuki.config import settings

        folder = self._board.folder
        has = (*runners.installed(), *settings.resources(folder.home))
        return [Host(self._board.host, self._service, has, str(folder.path))]

    def launch(self, run: Run) -> None:
        if (lock := locks.take_if_free(self._board.folder.lock(run.token))) is not None:
            try:
                start_worker(self._board.folder, run.id, run.token, self._board.limits, lock)
            finally:
                os.close(lock)


def start_worker(
    folder: BoardFolder, run: int, token: str, limits: Limits, lock: int
) -> Callable[[], int]:
    """It inherits the run's lock, and the limits, since their file may be half edited. Return what waits for it."""
    argv = [
        *processes.PYTHON,
        "-m",
        "tasuki.worker",
        str(folder.home),
        folder.name,
        str(run),
        json.dumps(vars(limits)),
        str(lock),
    ]
    env = {**os.environ, **folder.variables, process_tree.VARIABLE: process_tree.mark_for(token)}
    return processes.detach(argv, env, folder.log, keep=[lock])
