"""Remembers who wrote each file of a workspace that is not saved in git.

The record decides what stays out of a commit, what a person is asked about, and what clean-up may
delete. It is a file on this host, like the files that it describes, because a build can leave many
thousands of them.
"""

import json
from collections.abc import Callable, Collection, Mapping
from enum import StrEnum
from pathlib import Path

from tasuki.git.tool_caches import is_usual_output
from tasuki.host import disk


class Source(StrEnum):
    """Where an unsaved file comes from."""

    WORK = "work"  # The task wrote it, but git ignores it.
    LEFT_OUT = "left-out"  # The task wrote it, and a person chose to commit without it.
    CHECK = "check"  # A check, the set-up or a hook made it, and can make it again.
    USER = "user"  # It was in the user's checkout before the work began.
    USER_LATER = "user-later"  # It appeared in the user's checkout between two runs.


USER_SOURCES = (Source.USER, Source.USER_LATER)

# For each file, this holds its modification time when it was recorded, and its source.
_Entries = dict[str, tuple[int, Source]]


class UnsavedFiles:
    """The sources of one workspace's unsaved files."""

    def __init__(self, workspace: Path, folder: Path, from_board: Mapping[str, int]) -> None:
        """Read the record, which is in `folder`.

        Without one, `from_board` is used. It has the checks' files where format 1 recorded them.
        """
        self._workspace = workspace
        self._path = folder / "sources.json"
        self._entries: _Entries
        try:
            stored = json.loads(self._path.read_text("utf-8"))
        except FileNotFoundError:
            self._entries = {name: (time, Source.CHECK) for name, time in from_board.items()}
        else:
            self._entries = {name: (time, Source(src)) for name, (time, src) in stored.items()}

    def source_of(self, name: str) -> Source | None:
        """Return None for a file that is new, or has been written since it was recorded."""
        if name not in self._entries:
            return None
        recorded_time, source = self._entries[name]
        if recorded_time != self._written_at(name):
            return None
        return source

    def recorded_as(self, *sources: Source) -> list[str]:
        """List the files with one of these sources, whether or not they have been written since."""
        return [name for name, (_, source) in self._entries.items() if source in sources]

    def record(self, names: Collection[str], writer: Source) -> None:
        """Take `names` as all the unsaved files. The new and changed ones come from `writer`."""
        entries = {}
        for name in names:
            written_at = self._written_at(name)
            recorded_time, source = self._entries.get(name, (None, writer))
            if written_at != recorded_time:
                source = _source_after_write(name, source, writer)
            entries[name] = (written_at, source)
        self._store(entries)

    def mark(self, names: Collection[str], source: Source) -> None:
        """Give these files a source, whatever they had before."""
        self._store(self._entries | {name: (self._written_at(name), source) for name in names})

    def forget(self, names: Collection[str]) -> None:
        forgotten = set(names)
        self._store({name: entry for name, entry in self._entries.items() if name not in forgotten})

    def changed_files_of_user(self, is_original: Callable[[str], bool]) -> list[str]:
        """List the user's files that have been written or deleted since they were recorded.

        A file for which `is_original` is true was only moved away and back, as `git stash` does.
        It is recorded again with its new time.
        """
        changed = []
        entries = dict(self._entries)
        for name, (_, source) in self._entries.items():
            if source not in USER_SOURCES or self.source_of(name):
                continue
            if is_original(name):
                entries[name] = (self._written_at(name), source)
            else:
                changed.append(name)
        self._store(entries)
        return changed

    def _store(self, entries: _Entries) -> None:
        if entries != self._entries:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            disk.write_text(self._path, json.dumps(entries))
            self._entries = entries

    def _written_at(self, name: str) -> int:
        """Return a file's modification time, or 0 if the file is missing."""
        try:
            return (self._workspace / name).lstat().st_mtime_ns
        except OSError:
            return 0


def _source_after_write(name: str, source: Source, writer: Source) -> Source:
    """Decide whose a file from `source` is, after `writer` has changed it."""
    if source in USER_SOURCES and writer is not Source.WORK:
        return source

    # A test may write to data that the task has made, such as a database. That stays the task's.
    is_task_data = source in (Source.WORK, Source.LEFT_OUT) and not is_usual_output(name)
    if is_task_data and writer is Source.CHECK:
        return source
    return writer
