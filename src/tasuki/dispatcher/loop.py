"""The dispatcher. It keeps nothing that matters: kill it at any moment, or run two."""

import os
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from tasuki.board import Board
from tasuki.board.hosts import place_run, report_hosts, unpushed_workspaces
from tasuki.board.read.due_schedules import due_schedules
from tasuki.board.read.records import list_live_runs
from tasuki.board.runs.claims import claim_next
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.leases import check_leases
from tasuki.board.runs.lifecycle import new_token, relaunch_run
from tasuki.board.runs.outlook import Outlook, get_outlook
from tasuki.dispatcher.launchers import MOST_LAUNCHES, Launcher, Local, start_worker
from tasuki.domain.errors import StorageError, TasukiError
from tasuki.domain.hosts import UNPLACED, Host
from tasuki.domain.runs import Ending, Run
from tasuki.domain.states import Outcome
from tasuki.host import locks, process_tree, processes, wakeups
from tasuki.notifications import sender

SAFETY_POLL = 10.0  # for a writer that died between its commit and its ring


@contextmanager
def dispatching(
    board: Board, jobs: int, launcher: Launcher | None = None
) -> Iterator["Dispatcher"]:
    board.wait_out_outages()
    with board.listen(wakeups.DISPATCHER) as listener:
        dispatcher = Dispatcher(board, listener, jobs, launcher or Local(board))
        try:
            yield dispatcher
        finally:
            board.wait_out_outages(0)
            if dispatcher.own:
                with suppress(StorageError):
                    report_hosts(board, dispatcher.own, leaving=True)


class Dispatcher:
    """A worker holds its run's lock, so a live run on this host with a free lock has none."""

    def __init__(
        self, board: Board, listener: wakeups.Listener, jobs: int, launcher: Launcher
    ) -> None:
        self._board, self._listener, self._jobs, self._launcher = board, listener, jobs, launcher
        self._watched: set[int] = set()
        self._freed: queue.SimpleQueue[tuple[Run, int]] = queue.SimpleQueue()
        self._poll = min(SAFETY_POLL, board.limits.lease / 4) if board.shared else SAFETY_POLL
        self._next_report = 0.0
        self._sending: threading.Thread | None = None
        self.own: list[Host] = []  # those of a shared board that it starts workers on

    def work(self, goes_on: Callable[[Outlook], object]) -> None:
        while goes_on(outlook := self.look()):
            self._watch(outlook.live)
            until_due = (
                self._poll if outlook.due is None else (outlook.due - self._board.now()) / 1000
            )
            self._listener.wait(min(max(until_due, 0.001), self._poll))

    def look(self) -> Outlook:
        """One pass: see to the runs that lost their worker, fire the slots that are due, and start what can start."""
        board = self._board
        processes.reap()
        self._report()
        while not self._freed.empty():
            run, lock = self._freed.get()
            self._watched.discard(run.id)
            self._recover(run, lock)
        for run in check_leases(board):
            process_tree.end(run.token, grace=0)  # a worker that is frozen; its lock comes free
        live = list_live_runs(board)
        for run in live:
            # A person's work; or one whose dispatcher may have died before launching it.
            orphan = run.host == UNPLACED and (run.verdict or run.doubted)
            if orphan and any(
                host in self.own for host in place_run(board, run.id, self.own).hosts
            ):
                self._launcher.launch(run)
        for run in self._unwatched(live):
            if (free := locks.take_if_free(board.folder.lock(run.token))) is not None:
                self._recover(run, free)
        for schedule, slot in due_schedules(board):
            from tasuki.schedules import service

            service.fire(board, schedule, slot)
        while claimed := claim_next(board, new_token(), self._jobs, self.own):
            self._launcher.launch(claimed)
        outlook = get_outlook(board, self.own)
        sender.ensure(board)  # last, so that a dispatcher that now leaves has missed nothing
        return outlook

    def _report(self) -> None:
        if self._board.shared and time.monotonic() >= self._next_report:
            known = {host.name: host for host in self.own}
            self.own = [replace(host, jobs=self._jobs) for host in self._launcher.hosts()]
            report_hosts(self._board, self.own)
            if gone := [
                host
                for name, host in known.items()
                if all(name != other.name for other in self.own)
            ]:
                report_hosts(self._board, gone, leaving=True)
            self._next_report = time.monotonic() + self._poll / 2
            if not (self._sending and self._sending.is_alive()) and (
                unsent := unpushed_workspaces(self._board)
            ):
                self._sending = threading.Thread(
                    target=self._send_again, args=[unsent], daemon=True
                )
                self._sending.start()

    def _send_again(self, workspaces: list[int]) -> None:
        from tasuki.workspaces.workspace import Workspace

        for owner in workspaces:
            with suppress(TasukiError, OSError):
                Workspace(self._board, owner).send()
        time.sleep(self._board.limits.lease)  # before the next try

    def _unwatched(self, live: list[Run]) -> list[Run]:
        return [
            run
            for run in live
            if not run.lease and run.id not in self._watched and self._board.is_here(run.host)
        ]

    def _watch(self, live: list[Run]) -> None:
        """A thread waits on each lock, so the death of any worker, ours or adopted, is seen at once."""

        def wait_for(run: Run) -> None:
            self._freed.put((run, locks.take(self._board.folder.lock(run.token))))
            self._listener.notify()

        for run in self._unwatched(live):
            self._watched.add(run.id)
            threading.Thread(target=wait_for, args=[run], daemon=True).start()

    def _recover(self, lost: Run, lock: int) -> None:
        """A new worker clears up and finishes the run; it never starts the agent a second time."""
        board = self._board
        try:
            if not (run := relaunch_run(board, lost.id)):
                board.folder.lock(lost.token).unlink(missing_ok=True)
            elif run.launches <= MOST_LAUNCHES:
                start_worker(board.folder, run.id, run.token, board.limits, lock)
            else:
                process_tree.end(run.token)
                error = f"Tasuki's own worker died {MOST_LAUNCHES} times. {board.folder.log} may say why."
                handoff = run.verdict or Ending(Outcome.FAILED)
                finish_run(board, run.id, replace(handoff, outcome=Outcome.FAILED, error=error))
        finally:
            os.close(lock)
