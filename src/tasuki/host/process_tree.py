"""Finds and ends every process of a run, also when its worker is dead.

Process groups miss whatever calls setsid, and a walk down from the worker misses orphans. So each process carries a
mark that it inherits. On Linux that is the soft limit on file locks: the kernel ignores it, it outlives `env -i`, and
it can be read from outside in microseconds. Elsewhere the mark is an environment variable.
"""

import os
import resource
import select
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

VARIABLE = "TASUKI_MARK"
GRACE = 2.0  # between SIGTERM and SIGKILL

_RLIMIT_LOCKS = 10
_MARKED = 1 << 60
_ALL_IS_WELL = b"!"


def mark_for(token: str) -> str:
    """Only a part of the token, since every process of the run can read it."""
    return token[:14]


def join(token: str) -> None:
    """Mark this process and all that it will start."""
    os.environ[VARIABLE] = mark_for(token)
    if sys.platform == "linux":
        with suppress(ValueError):  # a finite hard limit leaves the variable as the mark
            resource.setrlimit(_RLIMIT_LOCKS, (_number(token), resource.RLIM_INFINITY))


class Watchdog:
    """A small process that ends the tree if this one dies or freezes. The run's lock is not free before that.

    Take it before `join`, so that it is no part of the tree.
    """

    def __init__(self, token: str, lock: int, log: Path, timeout: float) -> None:
        from tasuki.host import processes

        lifeline, self._held = os.pipe()
        argv = [*processes.PYTHON, "-m", __name__, mark_for(token), str(lifeline), str(timeout)]
        processes.detach(argv, {}, log, keep=[lifeline, lock])
        os.close(lifeline)

    def keep_alive(self, sign: bytes = b".") -> None:
        with suppress(BrokenPipeError):
            os.write(self._held, sign)

    def cancel(self) -> None:
        self.keep_alive(_ALL_IS_WELL)


def own_mark() -> str | None:
    """Of the run that this process belongs to."""
    limit = resource.getrlimit(_RLIMIT_LOCKS)[0] if sys.platform == "linux" else 0
    return f"{limit - _MARKED:014x}" if _MARKED <= limit < 2 * _MARKED else os.environ.get(VARIABLE)


def end(token: str, grace: float = GRACE) -> None:
    """Return only when no process of the run is left, other than the caller."""
    deadline = time.monotonic() + grace
    warned: set[psutil.Process] = set()
    while alive := _members(token, warned):
        for process in alive:
            if time.monotonic() >= deadline:
                _signal(process, signal.SIGKILL)
            elif process not in warned:
                _signal(process, signal.SIGTERM)
                _signal(process, signal.SIGCONT)
        warned |= alive
        time.sleep(0.01)


def working_folders() -> set[str]:
    """Of every process that can be seen."""
    import psutil

    return {process.info["cwd"] for process in psutil.process_iter(["cwd"]) if process.info["cwd"]}


def _members(token: str, seen: "set[psutil.Process]") -> "set[psutil.Process]":
    marked = [pid for pid in _marked(token) if pid != os.getpid()]
    if not marked and not seen:
        return set()  # the usual case, which is spared the import
    import psutil

    found = set(seen)
    for pid in marked:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if process not in found:
                found |= {process, *process.children(recursive=True)}
    alive = set()
    for process in found:
        with suppress(psutil.Error):
            # `is_running` compares start times, so a reused pid is not taken for ours. A zombie may still have threads.
            dead = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
            if process.pid != os.getpid() and process.is_running() and not dead:
                alive.add(process)
    return alive


def _marked(token: str) -> list[int]:
    found = []
    if sys.platform == "linux" and resource.getrlimit(_RLIMIT_LOCKS)[1] == resource.RLIM_INFINITY:
        number = _number(token)
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):  # noqa: PTH208
            with suppress(OSError):
                if resource.prlimit(pid, _RLIMIT_LOCKS)[0] == number:
                    found.append(pid)
        return found
    import psutil

    for process in psutil.process_iter(["environ"]):
        if (process.info["environ"] or {}).get(VARIABLE) == mark_for(token):
            found.append(process.pid)
    return found


def _signal(process: "psutil.Process", number: int) -> None:
    import psutil

    with suppress(psutil.Error):
        process.send_signal(number)


def _number(token: str) -> int:
    return _MARKED | int(mark_for(token), 16)


def _stand_by(mark: str, lifeline: int, timeout: float) -> None:
    while select.select([lifeline], [], [], timeout)[0] and (signs := os.read(lifeline, 4096)):
        if _ALL_IS_WELL in signs:
            return
    end(mark, grace=0)


if __name__ == "__main__":
    _stand_by(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))
