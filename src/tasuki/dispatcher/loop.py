"""The dispatcher's main loop. It keeps nothing that matters, so it may be killed or run twice."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tasuki.board import Board
from tasuki.board.read.due_schedules import due_schedules
from tasuki.board.runs.claims import claim_next
from tasuki.board.runs.lifecycle import new_token
from tasuki.board.runs.outlook import Outlook, get_outlook
from tasuki.dispatcher.host_reports import HostReports
from tasuki.dispatcher.launchers import Launcher, Local
from tasuki.dispatcher.lost_workers import LostWorkers
from tasuki.domain.errors import Refused
from tasuki.host import logs, preload, processes, wakeups
from tasuki.notifications import sender
from tasuki.store import schema
from tasuki.store.database import Mode

log = logging.getLogger(__name__)

# The dispatcher also looks this often, in case a writer died between its commit and its wake-up.
SAFETY_POLL = 10.0
_SHORTEST_WAIT = 0.001


@contextmanager
def dispatching(
    board: Board, jobs: int, launcher: Launcher | None = None
) -> Iterator["Dispatcher"]:
    """Make this process a dispatcher of the board for as long as the block lasts."""
    logs.write_to_files(board.folder)
    preload.load_everything_soon()
    board.wait_out_outages()
    with board.listen(wakeups.DISPATCHER) as listener:
        launcher = launcher or Local(board)
        dispatcher = Dispatcher(board, listener, jobs, launcher)
        log.info("The dispatcher has started, for %s runs at a time", jobs)
        try:
            yield dispatcher
        finally:
            launcher.expect_runs(False)
            board.wait_out_outages(0)
            dispatcher.hosts.report_leaving()
            log.info("The dispatcher has stopped")


class Dispatcher:
    def __init__(
        self, board: Board, listener: wakeups.Listener, jobs: int, launcher: Launcher
    ) -> None:
        self._board = board
        self._listener = listener
        self._jobs = jobs
        self._launcher = launcher
        self._poll = SAFETY_POLL
        if board.shared:
            self._poll = min(SAFETY_POLL, board.limits.lease / 4)
        self._lost_workers = LostWorkers(board, launcher, on_death=listener.notify)
        self.hosts = HostReports(board, launcher, jobs, interval=self._poll / 2)

    def work(self, should_continue: Callable[[Outlook], object]) -> None:
        """Make one pass after each change on the board, for as long as the caller wants."""
        while True:
            outlook = self.run_once()
            if not should_continue(outlook):
                return
            self._lost_workers.watch(outlook.live)
            self._launcher.expect_runs(bool(outlook.live))
            self._listener.wait(self._seconds_to_wait(outlook))

    def run_once(self) -> Outlook:
        """Replace lost workers, fire the schedules that are due, and start what can start."""
        self._stop_if_upgraded()
        processes.reap()
        self.hosts.report_if_due()
        self._lost_workers.replace(self.hosts.own)
        self._fire_schedules()
        self._start_runs()
        outlook = get_outlook(self._board, self.hosts.own)
        sender.start_if_needed(
            self._board
        )  # This is last, so a dispatcher that now exits has missed nothing.
        return outlook

    def _stop_if_upgraded(self) -> None:
        """An older dispatcher would write rows that the newer format does not expect."""
        if self._board.transact(Mode.READ, lambda tx: schema.is_newer(tx.db)):
            raise Refused("dispatcher.upgraded")

    def _fire_schedules(self) -> None:
        for schedule, slot in due_schedules(self._board):
            from tasuki.schedules import service

            created = service.fire(self._board, schedule, slot)
            log.info("The schedule %s created %s tasks", schedule.name, len(created))

    def _start_runs(self) -> None:
        while run := claim_next(self._board, new_token(), self._jobs, self.hosts.own):
            self._launcher.launch(run)
            log.info("Run %s of #%s was launched for %s", run.id, run.task, run.profile)

    def _seconds_to_wait(self, outlook: Outlook) -> float:
        if outlook.due is None:
            return self._poll
        until_due = (outlook.due - self._board.now()) / 1000
        return min(max(until_due, _SHORTEST_WAIT), self._poll)
