"""Starts workers. A launcher is anything that can do that, and `Local` does it on this machine."""

import json
import os
from collections.abc import Callable
from typing import Protocol

from tasuki.board import Board
from tasuki.dispatcher.fork_server import ForkServer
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

    def expect_runs(self, expected: bool) -> None:
        """Get ready for the next run, or release what was kept ready."""


class Local:
    def __init__(self, board: Board, service: Service = Service.DISPATCHER) -> None:
        self._board = board
        self._service = service
        self._fork_server = ForkServer(board.folder)

    def hosts(self) -> list[Host]:
        from tasuki.config import models, settings

        folder = self._board.folder
        resources = (*models.usable_agents(folder.home), *settings.resources(folder.home))
        return [Host(self._board.host, self._service, resources, str(folder.path))]

    def launch(self, run: Run) -> None:
        board = self._board
        lock = locks.take_if_free(board.folder.lock(run.token))
        if lock is None:
            return
        try:
            arguments = _arguments(board.folder, run.id, board.limits)
            if not self._fork_server.fork_worker(arguments, lock):
                start_worker(board.folder, run.id, run.token, board.limits, lock)
        finally:
            os.close(lock)

    def expect_runs(self, expected: bool) -> None:
        if expected:
            self._fork_server.start()
        else:
            self._fork_server.stop()


def start_worker(
    folder: BoardFolder, run_id: int, token: str, limits: Limits, lock: int
) -> Callable[[], int]:
    """Start a detached worker that inherits the run's lock, and return its `wait`."""
    arguments = [*_arguments(folder, run_id, limits), str(lock)]
    argv = [*processes.PYTHON, "-m", "tasuki.worker", *arguments]
    env = {**os.environ, **folder.variables, process_tree.VARIABLE: process_tree.mark_for(token)}
    return processes.detach(argv, env, folder.error_log, keep=[lock])


def _arguments(folder: BoardFolder, run_id: int, limits: Limits) -> list[str]:
    """A worker gets the limits as an argument, because their file may be half edited."""
    return [str(folder.home), folder.name, str(run_id), json.dumps(vars(limits))]
