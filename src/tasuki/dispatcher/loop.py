"""The dispatcher. It keeps nothing that matters: kill it at any moment, or run two."""

import json
import os
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from tasuki.board import Board
from tasuki.board.claims import Outlook
from tasuki.board.runs import new_token
from tasuki.dispatcher import notifier
from tasuki.domain.runs import Ending, Run
from tasuki.domain.states import Outcome
from tasuki.host import bells, locks, processes, tree

SAFETY_POLL = 10.0  # for a writer that died between its commit and its ring
MOST_LAUNCHES = 25


class Dispatcher:
    """A run's lock is taken before its claim and handed to its worker, so a live run with a free lock has lost it."""

    def __init__(self, board: Board, bell: bells.Bell, jobs: int) -> None:
        self._board, self._bell, self._jobs = board, bell, jobs
        self._watched: set[int] = set()
        self._freed: queue.SimpleQueue[tuple[Run, int]] = queue.SimpleQueue()

    def work(self, goes_on: Callable[[Outlook], object]) -> None:
        while goes_on(outlook := self.look()):
            self._watch(outlook.live)
            until_due = SAFETY_POLL if outlook.due is None else (outlook.due - self._board.now()) / 1000
            self._bell.wait(min(max(until_due, 0.001), SAFETY_POLL))

    def look(self) -> Outlook:
        """One pass: see to the runs that lost their worker, fire the slots that are due, and start what can start."""
        processes.reap()
        while not self._freed.empty():
            run, lock = self._freed.get()
            self._watched.discard(run.id)
            self._recover(run, lock)
        for run in self._board.check_leases():
            tree.end(run.token, grace=0)  # a worker that is frozen; its lock comes free
        for run in self._board.outlook().live:
            unwatched = not run.lease and run.id not in self._watched
            if unwatched and (free := locks.take_if_free(self._board.folder.lock(run.token))) is not None:
                self._recover(run, free)
        for schedule, slot in self._board.due_schedules():
            from tasuki.desk import schedules

            schedules.fire(self._board, schedule, slot)
        while self._start_one():
            pass
        outlook = self._board.outlook()
        notifier.ensure(self._board)  # last, so that a dispatcher that now leaves has missed nothing
        return outlook

    def _start_one(self) -> bool:
        path = self._board.folder.lock(token := new_token())
        lock = locks.take(path)
        try:
            if run := self._board.claim_next(token, self._jobs):
                self._launch(run, lock)
            else:
                path.unlink(missing_ok=True)
        finally:
            os.close(lock)
        return bool(run)

    def _watch(self, live: list[Run]) -> None:
        """A thread waits on each lock, so the death of any worker, ours or adopted, is seen at once."""

        def wait_for(run: Run) -> None:
            self._freed.put((run, locks.take(self._board.folder.lock(run.token))))
            with suppress(OSError):  # the dispatcher may have finished
                self._bell.ring()

        for run in live:
            if not run.lease and run.id not in self._watched:
                self._watched.add(run.id)
                threading.Thread(target=wait_for, args=[run], daemon=True).start()

    def _recover(self, lost: Run, lock: int) -> None:
        """A new worker clears up and finishes the run; it never starts the agent a second time."""
        try:
            if not (run := self._board.relaunch(lost.id)):
                self._board.folder.lock(lost.token).unlink(missing_ok=True)
            elif run.launches <= MOST_LAUNCHES:
                self._launch(run, lock)
            else:
                tree.end(run.token)
                error = f"Tasuki's own worker died {MOST_LAUNCHES} times. {self._board.folder.log} may say why."
                handoff = run.verdict or Ending(Outcome.FAILED)
                self._board.end(run.id, replace(handoff, outcome=Outcome.FAILED, error=error))
        finally:
            os.close(lock)

    def _launch(self, run: Run, lock: int) -> None:
        folder = self._board.folder
        limits = json.dumps(vars(self._board.limits))  # ours: the file may be half edited
        argv = [*processes.PYTHON, "-m", "tasuki.worker", str(folder.home), folder.name, str(run.id), limits]
        processes.detach(argv, {**os.environ, tree.VARIABLE: tree.mark_for(run.token)}, folder.log, keep=[lock])
