"""Makes sure that a run's processes end if its worker dies or freezes on a shared board."""

import threading
import time
from pathlib import Path

from tasuki.board import Board
from tasuki.host.watchdog import Watchdog
from tasuki.worker.lease import DANGEROUS_SHARE

_SIGNS_PER_LEASE = 10


class RunWatchdog:
    """Starts a watchdog process, and shows it that this worker is alive.

    On a shared board, the next run may start on a host that cannot end this run's processes. On
    any other board the next worker ends them, so this does nothing. Create it before
    `process_tree.join`, so that the watchdog is not itself a process of the run.
    """

    def __init__(self, board: Board, token: str, run_folder: Path, lock: int) -> None:
        self._process: Watchdog | None = None
        if not board.shared:
            return

        lease = board.limits.lease
        timeout = lease * DANGEROUS_SHARE
        self._process = Watchdog(token, run_folder, lock, board.folder.error_log, timeout)
        arguments = [self._process, lease / _SIGNS_PER_LEASE]
        threading.Thread(target=_show_signs_of_life, args=arguments, daemon=True).start()

    def cancel(self) -> None:
        """Let the watchdog exit without ending any process."""
        if self._process:
            self._process.cancel()


def _show_signs_of_life(watchdog: Watchdog, interval: float) -> None:
    while True:
        watchdog.keep_alive()
        time.sleep(interval)
