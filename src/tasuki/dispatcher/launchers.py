"""Starts workers. A launcher is anything that can do that, and `Local` does it on this machine."""

import json
import os
from collections.abc import Callable
from typing import Protocol

from tasuki.board import Board
from tasuki.domain.hosts import Host, Service
from tasuki.domain.limits import Limits
from tasuki.domain.runs import Run
from tasuki.host import locks, process_tree, processes
from tasuki.host.folders import BoardFolder

MOST_LAUNCHES = 25  # A run fails once this many of its workers have died.


class Launcher(Protocol):
    def hosts(self) -> list[Host]:
        """Return the hosts on which it can start workers now."""

    def launch(self, run: Run) -> None:
        """Start a worker, unless the run already has one or waits for one."""


class Local:
    def __init__(self, board: Board, service: Service = Service.DISPATCHER) -> None:
        self._board = board
        self._service = service

    def hosts(self) -> list[Host]:
        from tasuki import runners
        from tasuki.config import settings

        folder = self._board.folder
        resources = (*runners.installed(), *settings.resources(folder.home))
        return [Host(self._board.host, self._service, resources, str(folder.path))]

    def launch(self, run: Run) -> None:
        board = self._board
        lock = locks.take_if_free(board.folder.lock(run.token))
        if lock is None:
            return
        try:
            start_worker(board.folder, run.id, run.token, board.limits, lock)
        finally:
            os.close(lock)


def start_worker(
    folder: BoardFolder, run_id: int, token: str, limits: Limits, lock: int
) -> Callable[[], int]:
    """Start a detached worker that inherits the run's lock, and return its `wait`.

    It gets the limits as an argument, because their file may be in the middle of an edit.
    """
    arguments = [str(folder.home), folder.name, str(run_id), json.dumps(vars(limits)), str(lock)]
    argv = [*processes.PYTHON, "-m", "tasuki.worker", *arguments]
    env = {**os.environ, **folder.variables, process_tree.VARIABLE: process_tree.mark_for(token)}
    return processes.detach(argv, env, folder.error_log, keep=[lock])
