"""Notes of git operations that are under way, so that one that was interrupted can be finished or undone.

A note is on disk before its operation starts, and is deleted when the operation has ended. A note that
concerns the user's repository lies in git's own folder, where every board finds it.
"""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tasuki.git.command import Git
from tasuki.host import disk

_LOCK_LIFETIME = 1.0  # A live git holds the lock on a ref for far fewer seconds than this.


def state_folder(git: Git) -> Path:
    """Return the folder for Tasuki's temporary files about one working tree."""
    folder = git.own_file("tasuki")
    folder.mkdir(exist_ok=True)
    return folder


class Journal:
    """The note of one kind of operation. Whoever reads or writes it must hold a lock that keeps others out."""

    def __init__(self, folder: Path, name: str) -> None:
        self._path = folder / f"{name}.json"
        self.lock = folder / f"{name}.flock"

    def begin(self, ref_locks: Sequence[Path] = (), **facts: Any) -> None:
        """`ref_locks` are the lock files that git would leave if it were killed in this operation."""
        note = facts | {"ref_locks": [str(path) for path in ref_locks]}
        self._path.parent.mkdir(parents=True, exist_ok=True)
        disk.write_text(self._path, json.dumps(note))

    def end(self) -> None:
        self._path.unlink(missing_ok=True)

    def is_open(self) -> bool:
        return self._path.exists()

    def interrupted(self) -> dict[str, Any] | None:
        """Return the facts of an operation that did not end, after removing the lock files that it left."""
        if not self.is_open():
            return None
        note: dict[str, Any] = json.loads(self._path.read_text("utf-8"))
        began = self._path.stat().st_mtime
        for name in note["ref_locks"]:
            _remove_if_abandoned(Path(name), began)
        return note


def _remove_if_abandoned(lock: Path, began: float) -> None:
    """Leave a lock that is older than the operation, and one that its owner is still working with."""
    with suppress(FileNotFoundError):
        written = lock.stat().st_mtime
        if written >= began:
            time.sleep(_LOCK_LIFETIME)
            if lock.stat().st_mtime == written:
                lock.unlink()
