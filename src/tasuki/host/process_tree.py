"""Finds and ends every process of a run, also when its worker is dead.

Process groups miss whatever calls setsid, and a walk down from the worker misses orphans. So each
process carries a mark that it inherits. On Linux that is the soft limit on file locks: the kernel
ignores it, it outlives `env -i`, and it can be read from outside in microseconds. If that limit
cannot be set, the mark is an environment variable.

macOS has no such limit, and hides some environments. See `process_marks` and `process_tracking`.
Their files are in the run's own folder, which is the `run_folder` of the functions here.
"""

import os
import resource
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

    from tasuki.host.environment import Env
    from tasuki.host.process_tracking import Tracker

VARIABLE = "TASUKI_MARK"
GRACE = 2.0  # A process gets this many seconds between SIGTERM and SIGKILL.

_RLIMIT_LOCKS = 10  # Python has no name for this limit.
_MARK_DIGITS = 14  # A mark has this many hexadecimal digits.
_MARKED = 1 << 60  # This bit tells a mark from a limit that somebody really meant.

_trackers: "list[Tracker]" = []  # A worker has one where there is no Linux.


def mark_for(token: str) -> str:
    """Return a run's mark. It is only a part of the token, since any process can read it."""
    return token[:_MARK_DIGITS]


def join(token: str, run_folder: Path) -> None:
    """Mark this process, and all that it will start, as part of a run."""
    os.environ[VARIABLE] = mark_for(token)
    set_limit_mark(token)
    if sys.platform != "linux":
        from tasuki.host.process_tracking import Tracker

        _trackers.append(Tracker(tracking_folder(run_folder), mark_for(token)))


def set_limit_mark(token: str) -> None:
    """Give this process the mark that only Linux has."""
    if sys.platform == "linux":
        # If the hard limit is finite, the variable is the only mark.
        with suppress(ValueError):
            resource.setrlimit(_RLIMIT_LOCKS, (_limit_for(token), resource.RLIM_INFINITY))


def leave() -> None:
    """Remove the mark from a detached process that a worker has started for all runs."""
    if marks_with_a_limit():
        resource.setrlimit(_RLIMIT_LOCKS, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))


def tracking_folder(run_folder: Path) -> Path:
    """Return the folder that a run's shells read a start-up file from, where there is no Linux."""
    return run_folder / "processes"


def variables(token: str, run_folder: Path, env: "Env") -> dict[str, str]:
    """Return the variables to add to `env`, so that a process with it is marked as the run's."""
    mark = mark_for(token)
    if not _trackers:
        return {VARIABLE: mark}

    from tasuki.host import process_marks

    return {VARIABLE: mark, **process_marks.shell_variables(tracking_folder(run_folder), mark, env)}


def descriptors() -> list[int]:
    """Return the descriptors that a child must inherit, if this process has joined a run."""
    return [descriptor for tracker in _trackers for descriptor in tracker.descriptors]


def add_session(leader: int) -> None:
    """Count a new child's session as the run's, if this process has joined a run."""
    for tracker in _trackers:
        tracker.add(leader)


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


def end(token: str, run_folder: Path, grace: float = GRACE) -> None:
    """End a run's processes, and return only when none is left other than the caller."""
    import signal  # Every command imports this module, and few end a process.

    deadline = time.monotonic() + grace
    warned: set[psutil.Process] = set()
    find_members = _finder(token, run_folder)
    while alive := find_members(warned):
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


def _finder(token: str, run_folder: Path) -> "Callable[[set[psutil.Process]], set[psutil.Process]]":
    """Return a function that lists the run's live processes, given those found so far."""
    if sys.platform == "linux":
        return partial(_members, token)

    import psutil

    from tasuki.host.process_tracking import Search

    search = Search(tracking_folder(run_folder), mark_for(token))
    return lambda known: _live_others(known | search.among(psutil.pids()))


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
    return _live_others(members)


def _live_others(members: "set[psutil.Process]") -> "set[psutil.Process]":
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
