"""Notices a worker that has died, and starts another to finish its run.

A worker holds its run's lock. So a live run on this host whose lock is free has no worker.
"""

import logging
import os
import queue
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from tasuki.board import Board
from tasuki.board.hosts import place_run
from tasuki.board.read.records import list_live_runs
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.leases import check_leases
from tasuki.board.runs.lifecycle import relaunch_run
from tasuki.dispatcher.launchers import MOST_LAUNCHES, Launcher, start_worker
from tasuki.domain.hosts import UNPLACED, Host
from tasuki.domain.messages import Message
from tasuki.domain.runs import Ending, Run
from tasuki.domain.states import Outcome
from tasuki.host import locks, process_tree

log = logging.getLogger(__name__)

# No worker can start while an upgrade replaces the files, which must not use up a run's launches.
_QUICK_LAUNCHES = 5
_PAUSE = 2.0  # Each later launch waits this many seconds.


class LostWorkers:
    def __init__(self, board: Board, launcher: Launcher, on_death: Callable[[], None]) -> None:
        self._board = board
        self._launcher = launcher
        self._on_death = on_death
        self._watched: set[int] = set()
        # The runs whose workers have exited, each with the lock that its watcher now holds.
        self._freed: queue.SimpleQueue[tuple[Run, int]] = queue.SimpleQueue()

    def watch(self, live: list[Run]) -> None:
        """Have a thread wait on each run's lock, so that any worker's death is seen at once."""
        for run in self._unwatched(live):
            self._watched.add(run.id)
            threading.Thread(target=self._wait_for_lock, args=[run], daemon=True).start()

    def replace(self, own_hosts: Sequence[Host]) -> None:
        """Give a new worker to every live run that needs one."""
        board = self._board
        while not self._freed.empty():
            run, lock = self._freed.get()
            self._watched.discard(run.id)
            self._recover(run, lock)

        for run in check_leases(board):
            log.info("The worker of run %s is frozen, so it is killed", run.id)
            # Its lock then comes free.
            process_tree.end(run.token, board.folder.run(run.id), grace=0)

        live = list_live_runs(board)
        for run in live:
            if self._waits_for_a_host(run, own_hosts):
                self._launcher.launch(run)
        for run in self._unwatched(live):
            free_lock = locks.take_if_free(board.folder.lock(run.token))
            if free_lock is not None:
                self._recover(run, free_lock)

    def _waits_for_a_host(self, run: Run, own_hosts: Sequence[Host]) -> bool:
        """Such a run is a person's work, or one whose dispatcher died before it was launched."""
        if run.host != UNPLACED or not (run.verdict or run.doubted):
            return False
        placement = place_run(self._board, run.id, own_hosts)
        return any(host in own_hosts for host in placement.hosts)

    def _unwatched(self, live: list[Run]) -> list[Run]:
        return [
            run
            for run in live
            if not run.lease and run.id not in self._watched and self._board.is_here(run.host)
        ]

    def _wait_for_lock(self, run: Run) -> None:
        lock = locks.take(self._board.folder.lock(run.token))
        if run.launches > _QUICK_LAUNCHES:
            time.sleep(_PAUSE)
        self._freed.put((run, lock))
        self._on_death()

    def _recover(self, lost: Run, lock: int) -> None:
        """Start a worker that cleans up and finishes the run. It never starts the agent again."""
        board = self._board
        try:
            run = relaunch_run(board, lost.id)
            if not run:  # Its worker exited because the run had ended.
                board.folder.lock(lost.token).unlink(missing_ok=True)
            elif run.launches <= MOST_LAUNCHES:
                log.info("Run %s of #%s has no worker, so it gets a new one", run.id, run.task)
                start_worker(board.folder, run.id, run.token, board.limits, lock)
            else:
                self._give_up(run)
        finally:
            os.close(lock)

    def _give_up(self, run: Run) -> None:
        process_tree.end(run.token, self._board.folder.run(run.id))
        error = Message(
            "dispatcher.worker_keeps_dying", count=MOST_LAUNCHES, log=self._board.folder.error_log
        )
        handoff = run.verdict or Ending(Outcome.FAILED)
        finish_run(self._board, run.id, replace(handoff, outcome=Outcome.FAILED, error=error))
