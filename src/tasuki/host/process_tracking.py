"""Follows a run's processes where there is no Linux, because no mark there survives everything.

A process belongs to the run if it has a mark, if it was seen to belong before, if its parent does,
or if a process of the run began its session. The worker looks ten times a second, and keeps what
it has seen in a file, so that whoever ends the run also finds the orphans.

Process ids are used again, so an id alone never counts.
"""

import json
import os
import threading
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from tasuki.domain.immutable import immutable
from tasuki.host import process_marks
from tasuki.host.process_tree import VARIABLE

_INTERVAL = 0.1  # The worker looks again after this many seconds.
_SAVE_INTERVAL = 0.4  # A record that has not changed is renewed after this many seconds.
_MARGIN = 1.0  # A session's id is trusted for this many seconds after the session was last seen.
_CLOCK_ERROR = 2.0  # A process's start and a file's time may disagree by this many seconds.

# For a process that is just ending or is protected, psutil also raises errors other than its own.
_CANNOT_BE_READ = (psutil.Error, OSError, RuntimeError, SystemError)


@immutable
class _Seen:
    """A process as it was at one look."""

    process: psutil.Process
    parent: int
    session: int
    started: float


class Search:
    """Finds a run's processes, beginning with what its workers have recorded."""

    def __init__(self, folder: Path, mark: str) -> None:
        self._mark = mark
        self._record = folder / "seen.json"
        # psutil makes a process's hash from its id and its start, so a reused id gives another.
        self._hashes: set[int] = set()
        self._sessions: dict[int, float] = {}  # It says when each was last seen to be the run's.
        self._began = 0.0
        with suppress(OSError, ValueError, TypeError):  # After a crash, anything may be missing.
            self._began = (folder / mark).stat().st_mtime - _CLOCK_ERROR
            hashes, sessions = json.loads(self._record.read_bytes())
            self._hashes, self._sessions = set(hashes), dict(sessions)

    def among(self, pids: Iterable[int]) -> set[psutil.Process]:
        """Return those of the processes that are the run's, and remember them for the next look."""
        now = time.time()
        seen = _look_at(pids)
        members = {one.process.pid for one in seen if self._is_known(one)}
        sessions = {one.session for one in seen if self._is_left_in_a_session(one)}
        members |= _relatives(seen, members, sessions)

        # The marks take longer to read, so they come last.
        others = [one for one in seen if one.process.pid not in members]
        members |= {one.process.pid for one in others if self._is_marked(one)}
        members |= _relatives(seen, members, sessions)

        found = [one for one in seen if one.process.pid in members]
        sessions |= {one.session for one in found if one.session in members}
        self._remember(found, sessions, now)
        return {one.process for one in found}

    def add(self, pid: int) -> None:
        """Count in a process that leads its own session, even if it has already exited."""
        self._sessions[pid] = time.time()
        with suppress(*_CANNOT_BE_READ):
            self._hashes.add(hash(psutil.Process(pid)))

    def save(self) -> None:
        """Write down what is known. A full disk must not stop the run, so that is no error."""
        temporary = self._record.with_suffix(".new")
        with suppress(OSError):
            temporary.write_text(json.dumps([list(self._hashes), list(self._sessions.items())]))
            temporary.replace(self._record)

    def _remember(self, found: list[_Seen], sessions: set[int], now: float) -> None:
        self._hashes = {hash(one.process) for one in found}
        # A session that looks empty stays a moment, since it may have had a child during the look.
        recent = {session: at for session, at in self._sessions.items() if now < at + _MARGIN}
        self._sessions = recent | dict.fromkeys(sessions, now)

    def _is_known(self, one: _Seen) -> bool:
        return hash(one.process) in self._hashes

    def _is_left_in_a_session(self, one: _Seen) -> bool:
        """Say whether a process is in a session of the run whose leader has gone.

        The session's id is free again once the session is empty. But whatever is in a later
        session with that id has started later too.
        """
        last_seen = self._sessions.get(one.session)
        if last_seen is None or one.started > last_seen + _MARGIN:
            return False
        return not _has_a_leader(one.session)

    def _is_marked(self, one: _Seen) -> bool:
        if one.started < self._began:
            return False
        with suppress(*_CANNOT_BE_READ):
            if one.process.environ().get(VARIABLE) == self._mark:
                return True
        with suppress(*_CANNOT_BE_READ):
            return process_marks.holds_file(one.process, self._mark)
        return False


class Tracker:
    """A worker's thread that records the run's processes for as long as the worker lives."""

    def __init__(self, folder: Path, mark: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.descriptors = process_marks.open_file(folder, mark)
        self._search = Search(folder, mark)
        self._lock = threading.Lock()
        self.add(os.getpid())
        threading.Thread(target=self._follow, daemon=True).start()

    def add(self, pid: int) -> None:
        """Record a process at once, because it may leave a child and exit before the next look."""
        with self._lock:
            self._search.add(pid)
            self._search.save()

    def _follow(self) -> None:
        strangers: set[int] = set()  # A machine has hundreds, so each is looked at only once.
        saved_members: set[psutil.Process] = set()
        saved_at = 0.0
        while True:
            with self._lock, suppress(*_CANNOT_BE_READ):
                pids = set(psutil.pids())
                members = self._search.among(pids - strangers)
                strangers = pids - {process.pid for process in members}
                if members != saved_members or time.monotonic() > saved_at + _SAVE_INTERVAL:
                    self._search.save()
                    saved_members, saved_at = members, time.monotonic()
            time.sleep(_INTERVAL)


def _look_at(pids: Iterable[int]) -> list[_Seen]:
    """Describe the processes, without those that have gone or that this user may not end."""
    seen = []
    for pid in filter(None, pids):  # The kernel's own id is 0.
        with suppress(*_CANNOT_BE_READ):
            os.kill(pid, 0)
            process = psutil.Process(pid)
            seen.append(_Seen(process, process.ppid(), os.getsid(pid), process.create_time()))
    return seen


def _relatives(seen: list[_Seen], members: Collection[int], sessions: set[int]) -> set[int]:
    """Return the members with their descendants, and all that are in the run's sessions.

    Nothing can enter a session from outside, so all of it descends from its leader.
    """
    found = set(members)
    while True:
        more = set()
        for one in seen:
            # A worker's own child can be its watchdog, which it must not end.
            is_child = one.parent in found and one.parent != os.getpid()
            if is_child or one.session in found or one.session in sessions:
                more.add(one.process.pid)
        if more <= found:
            return found
        found |= more


def _has_a_leader(session: int) -> bool:
    try:
        os.getsid(session)
    except ProcessLookupError:
        return False
    return True
