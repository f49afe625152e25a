"""Tells a shared board which hosts a dispatcher serves, and retries their failed pushes."""

import threading
import time
from contextlib import suppress
from dataclasses import replace

from tasuki.board import Board
from tasuki.board.hosts import report_hosts, unpushed_workspaces
from tasuki.dispatcher.launchers import Launcher
from tasuki.domain.errors import StorageError, TasukiError
from tasuki.domain.hosts import Host


class HostReports:
    def __init__(self, board: Board, launcher: Launcher, jobs: int, interval: float) -> None:
        self._board = board
        self._launcher = launcher
        self._jobs = jobs
        self._interval = interval
        self._next_report = 0.0
        self._pushing: threading.Thread | None = None
        self.own: list[Host] = []  # It stays empty on a board that is not shared.

    def report_if_due(self) -> None:
        if not self._board.shared or time.monotonic() < self._next_report:
            return
        before = self.own
        self.own = [replace(host, jobs=self._jobs) for host in self._launcher.hosts()]
        report_hosts(self._board, self.own)

        names = {host.name for host in self.own}
        gone = [host for host in before if host.name not in names]
        if gone:
            report_hosts(self._board, gone, leaving=True)
        self._next_report = time.monotonic() + self._interval
        self._retry_pushes()

    def report_leaving(self) -> None:
        if self.own:
            with suppress(StorageError):
                report_hosts(self._board, self.own, leaving=True)

    def _retry_pushes(self) -> None:
        if self._pushing and self._pushing.is_alive():
            return
        unpushed = unpushed_workspaces(self._board)
        if unpushed:
            self._pushing = threading.Thread(target=self._push, args=[unpushed], daemon=True)
            self._pushing.start()

    def _push(self, workspace_ids: list[int]) -> None:
        from tasuki.workspaces.workspace import Workspace

        for workspace_id in workspace_ids:
            with suppress(TasukiError, OSError):
                Workspace(self._board, workspace_id).retry_push()
        time.sleep(self._board.limits.lease)  # No other try starts while this thread lives.
