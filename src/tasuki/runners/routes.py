"""Notices whether a path has led anywhere else for a while, even if it was changed back.

Tasuki and an agent's program each follow a path's links by themselves. A command that exchanges a
folder for a link in between would make Tasuki approve one file, and the program use another.
"""

import time
from contextlib import suppress
from pathlib import Path

from tasuki.domain.immutable import immutable

_MOST_STEPS = 1000  # Links can lead in a circle.
_SECOND = 10**9
_CLOCK_TICK = _SECOND // 50  # Two changes within this time can get the same time stamp.


@immutable
class _Entry:
    """What stands under one name. Linux sets its change time also when it is moved."""

    identity: tuple[int, int]
    changed: int
    link: str


class Route:
    """The folders and links that a path passes, as they are now."""

    def __init__(self, path: Path) -> None:
        """Any later change is noticed. That can need a short wait, for the clock to move on."""
        self._entries = [(Path("/"), _entry_at(Path("/")))]
        self._is_complete = self._walk(path)
        time.sleep(max(_seconds_until_settled(entry) for _, entry in self._entries))

    def has_changed(self) -> bool:
        """Say whether any name on the way may have stood for something else since then.

        A name has not if its entry is untouched, or else its folder. So a file that grows and a
        folder that fills count only together.
        """
        if not self._is_complete:
            return True
        # A folder is looked at last, so that no exchange can falsify what was seen inside it.
        paths = sorted({path for path, _ in self._entries}, reverse=True)
        now = {path: _entry_at(path) for path in paths}
        touched = {path for path, entry in self._entries if entry != now[path]}

        for path, entry in self._entries[1:]:
            if _meaning(entry) != _meaning(now[path]):
                return True
            if path.parent in touched and (path in touched or not entry):
                return True
        return False

    def _walk(self, path: Path) -> bool:
        """Note each step, and say whether the path has an end."""
        current = Path("/")
        remaining = list(path.parts)
        while remaining and len(self._entries) < _MOST_STEPS:
            name = remaining.pop(0)
            if name.startswith("/"):
                current = Path("/")
            elif name == "..":
                current = current.parent
            else:
                entry = _entry_at(current / name)
                self._entries.append((current / name, entry))
                if entry and entry.link:
                    remaining[:0] = Path(entry.link).parts
                else:
                    current /= name
        return not remaining


def _entry_at(path: Path) -> _Entry | None:
    link = ""
    with suppress(OSError, ValueError):
        link = str(path.readlink())
    try:
        status = path.lstat()
    except (OSError, ValueError):
        return None
    return _Entry((status.st_dev, status.st_ino), status.st_ctime_ns, link)


def _meaning(entry: _Entry | None) -> object:
    return entry and (entry.identity, entry.link)


def _seconds_until_settled(entry: _Entry | None) -> float:
    if not entry:
        return 0
    tick = _CLOCK_TICK
    if entry.changed % _SECOND == 0:  # Some file systems count only whole seconds.
        tick += _SECOND
    age = time.time_ns() - entry.changed
    return min(max(tick - age, 0), tick) / _SECOND
