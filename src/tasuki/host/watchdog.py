"""Runs the process that watches a worker on a shared board."""

import os
import select
import sys
from contextlib import suppress
from pathlib import Path

from tasuki.host import process_tree, processes

_STILL_ALIVE = b"."
_CANCELLED = b"!"


class Watchdog:
    """A small process that ends a run's processes if this one dies or freezes.

    It holds the run's lock too, so the lock is not free before they have ended. Create it before
    `process_tree.join`, so that it is not one of them.
    """

    def __init__(self, token: str, run_folder: Path, lock: int, log: Path, timeout: float) -> None:
        read_end, self._write_end = os.pipe()
        arguments = [process_tree.mark_for(token), str(run_folder), str(read_end), str(timeout)]
        argv = [*processes.PYTHON, "-m", __name__, *arguments]
        processes.detach(argv, {}, log, keep=[read_end, lock])
        os.close(read_end)

    def keep_alive(self) -> None:
        """Show that this process is not frozen. Call it more often than the timeout."""
        self._send(_STILL_ALIVE)

    def cancel(self) -> None:
        """Let the watchdog exit without ending any process."""
        self._send(_CANCELLED)

    def _send(self, data: bytes) -> None:
        with suppress(BrokenPipeError):
            os.write(self._write_end, data)


def _run_watchdog(mark: str, run_folder: Path, pipe: int, timeout: float) -> None:
    """End the run's processes when the pipe closes or stays silent, unless cancelled first."""
    while True:
        readable, _, _ = select.select([pipe], [], [], timeout)
        if not readable:
            break
        received = os.read(pipe, 4096)
        if not received:
            break
        if _CANCELLED in received:
            return
    process_tree.end(mark, run_folder, grace=0)


if __name__ == "__main__":
    _run_watchdog(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4]))
