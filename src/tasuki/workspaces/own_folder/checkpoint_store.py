"""Stores the checkpoints of one of the user's folders, in the board's private folder.

    folder           the path of the user's folder
    copies/ID        a file's content, under the id that git would give it
    latest           the listing of the whole folder at its last checkpoint
    without-links    the caches in which no file was linked to another, each with the time of that
    RUN.whole        that listing as it was before a run, until the run has ended
    RUN.untracked    likewise, for the untracked files whose originals a diff may need
    RUN.lost         the entries that the run has removed or overwritten

A listing is written only after its copies are on disk.
"""

import hashlib
import json
import os
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from tasuki.domain.immutable import immutable
from tasuki.host import disk, locks
from tasuki.host.folders import BoardFolder

WHOLE = "whole"
UNTRACKED = "untracked"
LOST = "lost"


class Entry(NamedTuple):
    """A file, link or folder as it was. It is a tuple, as a listing can have very many."""

    mode: int
    size: int = 0
    modified: int = 0  # This is the modification time in nanoseconds.
    stamp: str = ""  # Every write changes this. It is "" if it cannot be relied on.
    content: str = ""  # This is a link's target, or a file's id. It is "" for an unreadable file.
    in_git: bool = False  # The user's repository has the content, so there is no copy.

    @property
    def has_copy(self) -> bool:
        return stat.S_ISREG(self.mode) and bool(self.content) and not self.in_git


Listing = dict[str, Entry]


@immutable
class Losses:
    """What was in the folder before a run, and was gone or different after it."""

    run: int
    at: int  # The folder was compared at this time.
    removed: Listing
    overwritten: Listing

    @property
    def entries(self) -> Listing:
        return self.removed | self.overwritten


class CheckpointStore:
    """Whoever changes the store, or restores from it, must hold `locked`."""

    def __init__(self, board_folder: BoardFolder, folder: Path) -> None:
        """`folder` is the real path of the user's folder, which has no link in it."""
        self.folder = folder
        self.tasuki_home = board_folder.home
        name = hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:24]
        self.path = board_folder.checkpoints / name
        self.latest = self.path / "latest"
        self.without_links = self.path / "without-links"
        self._copies = self.path / "copies"
        self._lock = board_folder.lock(f"checkpoints-{name}")

    @staticmethod
    def all_of(board_folder: BoardFolder) -> Iterator["CheckpointStore"]:
        for record in sorted(board_folder.checkpoints.glob("*/folder")):
            yield CheckpointStore(board_folder, Path(json.loads(record.read_text("utf-8"))))

    def locked(self) -> AbstractContextManager[int]:
        return locks.holding(self._lock)

    def create(self) -> None:
        record = self.path / "folder"
        if record.exists() and self._copies.exists():
            return
        for folder in (self.path.parent, self.path, self._copies):
            folder.mkdir(mode=0o700, exist_ok=True)
        disk.write_text(record, json.dumps(str(self.folder)))
        disk.sync([self.path, self.path.parent])

    def delete(self) -> None:
        """Delete the store. The record goes last, so that clean-up finds what a crash leaves."""
        disk.delete_folder(self._copies)
        disk.delete_folder(self.path)

    def file_of(self, run_id: int, kind: str) -> Path:
        return self.path / f"{run_id}.{kind}"

    def runs_with(self, *kinds: str) -> list[int]:
        """List the runs that have a file of one of these kinds, the oldest first."""
        paths = [path for kind in kinds for path in self.path.glob(f"*.{kind}")]
        return sorted({int(path.stem) for path in paths})

    def read_listing(self, path: Path) -> Listing:
        """Return a listing, which is empty if there is none."""
        try:
            return _as_listing(json.loads(path.read_text("utf-8")))
        except FileNotFoundError:
            return {}

    def write_listing(self, path: Path, listing: Listing) -> None:
        disk.write_text(path, json.dumps(listing, separators=(",", ":")))

    def read_losses(self, run_id: int) -> Losses:
        stored = json.loads(self.file_of(run_id, LOST).read_text("utf-8"))
        removed = _as_listing(stored["removed"])
        return Losses(run_id, stored["at"], removed, _as_listing(stored["overwritten"]))

    def write_losses(self, losses: Losses) -> None:
        """Record what a run has lost. A run that has lost nothing gets no file."""
        path = self.file_of(losses.run, LOST)
        if losses.entries:
            disk.write_text(path, json.dumps(vars(losses)))
        else:
            path.unlink(missing_ok=True)

    def copy_of(self, content: str) -> Path:
        return self._copies / content

    def stored_contents(self) -> set[str]:
        return {path.name for path in self._copies.glob("*")}

    def add_copies(self, names: Collection[str]) -> dict[str, str]:
        """Copy these files of the folder, and return the id of each one that could be read."""
        contents = {}
        temporary_files = {}
        for number, name in enumerate(names):
            try:
                original = open_file(self.folder / name)
            except OSError:
                continue
            temporary = self._copies / f"new-{number}"
            with original, open(temporary, "w+b", opener=open_private) as copy:
                shutil.copyfileobj(original, copy)
                copy.seek(0)
                contents[name] = content_id(copy)
            temporary_files[temporary] = contents[name]

        # A copy gets its name only once it is on disk, so a name never stands for half a file.
        disk.sync(temporary_files)
        for temporary, content in temporary_files.items():
            temporary.replace(self.copy_of(content))
        if temporary_files:
            disk.sync([self._copies])
        return contents

    def drop_unused_copies(self) -> None:
        """Delete the copies that no listing names, and what a killed process has left."""
        listings = [self.read_listing(self.latest)]
        for kind in (WHOLE, UNTRACKED):
            listings += [self.read_listing(self.file_of(run, kind)) for run in self.runs_with(kind)]
        listings += [self.read_losses(run).entries for run in self.runs_with(LOST)]

        used = {entry.content for listing in listings for entry in listing.values()}
        for content in self.stored_contents() - used:
            self.copy_of(content).unlink()


def open_file(path: Path) -> BinaryIO:
    """Open a regular file. Raise OSError if it has become a link or a pipe since it was listed."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise FileNotFoundError(path)
    return os.fdopen(descriptor, "rb")


def content_id(file: BinaryIO, like: str = "") -> str:
    """Return the id that git gives a file's exact bytes, by the same algorithm as `like`."""
    algorithm = "sha1"
    if len(like) == 2 * hashlib.sha256().digest_size:
        algorithm = "sha256"
    digest = hashlib.new(algorithm, b"blob %d\0" % os.fstat(file.fileno()).st_size)
    for chunk in iter(lambda: file.read(1 << 18), b""):
        digest.update(chunk)
    return digest.hexdigest()


def open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _as_listing(stored: dict[str, list[object]]) -> Listing:
    return {name: Entry._make(values) for name, values in stored.items()}
