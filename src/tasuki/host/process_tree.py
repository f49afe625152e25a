"""Finds and ends every process of a run, also when its worker is dead.

Process groups miss whatever calls setsid, and a walk down from the worker misses orphans. So each
process carries a mark that it inherits. On Linux that is the soft limit on file locks: the kernel
ignores it, it outlives `env -i`, and it can be read from outside in microseconds. Elsewhere the
mark is an environment variable.
"""

import os
import resource
import select
import sys
import time
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

VARIABLE = "TASUKI_MARK"
GRACE = 2.0  # A process gets this many seconds between SIGTERM and SIGKILL.

_RLIMIT_LOCKS = 10  # Python has no name for this limit.
_MARK_DIGITS = 14  # A mark has this many hexadecimal digits.
_MARKED = 1 << 60  # This bit tells a mark from a limit that somebody really meant.

_STILL_ALIVE = b"."
_CANCELLED = b"!"


def mark_for(token: str) -> str:
    """Return a run's mark. It is only a part of the token, since any process can read it."""
    return token[:_MARK_DIGITS]


def join(token: str) -> None:
    """Mark this process, and all that it will start, as part of a run."""
    os.environ[VARIABLE] = mark_for(token)
    if sys.platform == "linux":
        # If the hard limit is finite, the variable is the only mark.
        with suppress(ValueError):
            resource.setrlimit(_RLIMIT_LOCKS, (_limit_for(token), resource.RLIM_INFINITY))


def marks_with_a_limit() -> bool:
    """Say whether processes are found by the limit here, and not by the variable."""
    if sys.platform != "linux":
        return False
    _, hard_limit = resource.getrlimit(_RLIMIT_LOCKS)
    return hard_limit == resource.RLIM_INFINITY


def own_mark() -> str | None:
    """Return the mark of the run that this process belongs to."""
    if sys.platform == "linux":
        limit, _ = resource.getrlimit(_RLIMIT_LOCKS)
        if _MARKED <= limit < 2 * _MARKED:
            return f"{limit - _MARKED:0{_MARK_DIGITS}x}"
    return os.environ.get(VARIABLE)


def end(token: str, grace: float = GRACE) -> None:
    """End a run's processes, and return only when none is left other than the caller."""
    import signal  # Every command imports this module, and few end a process.

    deadline = time.monotonic() + grace
    warned: set[psutil.Process] = set()
    while alive := _members(token, warned):
        # Older processes come first, so that a parent does not go on after its child's death.
        for process in sorted(alive, key=attrgetter("pid")):
            if time.monotonic() >= deadline:
                _signal(process, signal.SIGKILL)
            elif process not in warned:
                _signal(process, signal.SIGTERM)
                _signal(process, signal.SIGCONT)  # A stopped process could not act on SIGTERM.
        warned |= alive
        time.sleep(0.01)


def working_folders() -> set[str]:
    """Return the working folders of all the processes that can be seen."""
    import psutil

    return {process.info["cwd"] for process in psutil.process_iter(["cwd"]) if process.info["cwd"]}


class Watchdog:
    """A small process that ends a run's processes if this one dies or freezes.

    It holds the run's lock too, so the lock is not free before they have ended. Create it before
    `join`, so that it is not one of them.
    """

    def __init__(self, token: str, lock: int, log: Path, timeout: float) -> None:
        from tasuki.host import processes

        read_end, self._write_end = os.pipe()
        argv = [*processes.PYTHON, "-m", __name__, mark_for(token), str(read_end), str(timeout)]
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


def _members(token: str, known: "set[psutil.Process]") -> "set[psutil.Process]":
    """Return the run's live processes: those with its mark, their descendants, and known ones."""
    marked_pids = [pid for pid in _marked_pids(token) if pid != os.getpid()]
    if not marked_pids and not known:
        return set()  # This is the usual case, and it is spared the import.

    import psutil

    members = set(known)
    for pid in marked_pids:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if process not in members:
                members |= {process, *process.children(recursive=True)}
    return {process for process in members if process.pid != os.getpid() and _is_alive(process)}


def _is_alive(process: "psutil.Process") -> bool:
    import psutil

    try:
        # A zombie may still have threads that run.
        if process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1:
            return False
        # This compares start times, so a reused pid is not taken for one of the run's.
        return process.is_running()
    except psutil.Error:
        return False


def _marked_pids(token: str) -> list[int]:
    if marks_with_a_limit():
        return _pids_with_limit(_limit_for(token))
    return _pids_with_variable(mark_for(token))


def _pids_with_limit(limit: int) -> list[int]:
    assert sys.platform == "linux"
    pids = []
    for name in os.listdir("/proc"):  # noqa: PTH208
        if not name.isdigit():
            continue
        with suppress(OSError):
            soft_limit, _ = resource.prlimit(int(name), _RLIMIT_LOCKS)
            if soft_limit == limit:
                pids.append(int(name))
    return pids


def _pids_with_variable(mark: str) -> list[int]:
    import psutil

    pids = []
    for process in psutil.process_iter(["environ"]):
        variables = process.info["environ"] or {}
        if variables.get(VARIABLE) == mark:
            pids.append(process.pid)
    return pids


def _signal(process: "psutil.Process", number: int) -> None:
    import psutil

    with suppress(psutil.Error):
        process.send_signal(number)


def _limit_for(token: str) -> int:
    return _MARKED | int(mark_for(token), 16)


def _run_watchdog(mark: str, pipe: int, timeout: float) -> None:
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
    end(mark, grace=0)


if __name__ == "__main__":
    _run_watchdog(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))
