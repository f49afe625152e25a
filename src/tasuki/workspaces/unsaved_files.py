"""Remembers who wrote each file of a workspace that is not saved in git.

The record decides what stays out of a commit, what a person is asked about, and what clean-up may delete. It is a
file on this host, like the files that it describes, because a build can leave many thousands of them.
"""

import filecmp
import json
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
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


class UnsavedFiles:
    def __init__(self, workspace: Path, folder: Path, from_board: Mapping[str, int]) -> None:
        """`folder` is for the record. `from_board` has the checks' files where format 1 recorded them."""
        self._workspace, self._folder = workspace, folder
        self._path = folder / "sources.json"
        self._entries = {name: (time, Source.CHECK) for name, time in from_board.items()}
        with suppress(FileNotFoundError):
            stored = json.loads(self._path.read_text("utf-8"))
            self._entries = {
                name: (time, Source(source)) for name, (time, source) in stored.items()
            }

    def source_of(self, name: str) -> Source | None:
        """Return None for a file that is new, or has been written since it was recorded."""
        entry = self._entries.get(name)
        if entry and entry[0] == self._written_at(name):
            return entry[1]
        return None

    def recorded_as(self, *sources: Source) -> list[str]:
        """List the files with one of these sources, whether or not they have been written since."""
        return [name for name, (_, source) in self._entries.items() if source in sources]

    def record(self, names: Collection[str], writer: Source) -> None:
        """Take `names` as all the unsaved files that there are. The new and the changed ones come from `writer`."""
        entries = {}
        for name in names:
            now = self._written_at(name)
            then, source = self._entries.get(name, (None, writer))
            users_own = source in (Source.USER, Source.USER_LATER) and writer is not Source.WORK
            # A test may write to data that the work has made, such as a database. That is still the work's.
            is_data = source in (Source.WORK, Source.LEFT_OUT) and not is_usual_output(name)
            only_used = is_data and writer is Source.CHECK
            entries[name] = (now, source if now == then or users_own or only_used else writer)
        self._store(entries)

    def mark(self, names: Collection[str], source: Source) -> None:
        self._store(self._entries | {name: (self._written_at(name), source) for name in names})

    def forget(self, names: Collection[str]) -> None:
        forgotten = set(names)
        self._store({name: entry for name, entry in self._entries.items() if name not in forgotten})

    def back_up(self, names: Collection[str], largest: int) -> None:
        """Copy the user's files for as long as a run could overwrite them. They stay out of the repository."""
        self.drop_backups()
        for name in names:
            original, copy = self._workspace / name, self._folder / "backups" / name
            with suppress(FileNotFoundError, PermissionError):
                if (
                    original.is_file()
                    and not original.is_symlink()
                    and original.stat().st_size <= largest
                ):
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(original, copy)

    def backup_of(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            return (self._folder / "backups" / name).read_bytes()
        return None

    def changed_files_of_user(self) -> list[str]:
        """List those that have been written or deleted. One that equals its backup was only put away and back."""
        changed = [
            name
            for name in self.recorded_as(Source.USER, Source.USER_LATER)
            if not self.source_of(name)
        ]
        same = {name for name in changed if self._equals_backup(name)}
        self._store(
            self._entries
            | {name: (self._written_at(name), self._entries[name][1]) for name in same}
        )
        return [name for name in changed if name not in same]

    def drop_backups(self) -> None:
        shutil.rmtree(self._folder / "backups", ignore_errors=True)

    def _equals_backup(self, name: str) -> bool:
        with suppress(OSError):
            return filecmp.cmp(
                self._workspace / name, self._folder / "backups" / name, shallow=False
            )
        return False

    def _store(self, entries: dict[str, tuple[int, Source]]) -> None:
        if entries != self._entries:
            self._folder.mkdir(parents=True, exist_ok=True)
            disk.write_text(self._path, json.dumps(entries))
            self._entries = entries

    def _written_at(self, name: str) -> int:
        try:
            return (self._workspace / name).lstat().st_mtime_ns
        except OSError:
            return 0
