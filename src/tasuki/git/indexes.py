"""Temporary copies of git's index, so that Tasuki can work without changing what the user has staged."""

import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tasuki.domain.errors import Refused
from tasuki.git.command import Git
from tasuki.git.journals import state_folder
from tasuki.host import disk, locks

_OUR_LOCK = b"Tasuki is updating this checkout. If it was interrupted, `tasuki dispatch --until-idle` clears up.\n"


@contextmanager
def private_index(git: Git, tree: str | None = None) -> Iterator[Git]:
    """Give a git that uses a copy of the real index, whose timestamps spare it from reading every file."""
    with _copy_of_index(state_folder(git)) as copy:
        private = git.setting(GIT_INDEX_FILE=str(copy))
        if tree:
            private("read-tree", "--reset", "-i", tree)
        yield private


@contextmanager
def changing_index(git: Git) -> Iterator[Git]:
    """Lock the real index, and give a git whose copy replaces it if the block ends without an error.

    The lock file has a text of Tasuki's own, so after a crash it can be told from another git's.
    """
    folder = state_folder(git)
    real, lock = folder.with_name("index"), folder.with_name("index.lock")
    try:
        with lock.open("xb", buffering=0) as file:
            file.write(_OUR_LOCK)
    except FileExistsError:
        raise Refused(
            f"Another git command is using {git.folder}. Wait for it, then retry. "
            f"If none is running, delete {lock} first."
        ) from None
    try:
        disk.sync([lock])
        with _copy_of_index(folder) as copy:
            yield git.setting(GIT_INDEX_FILE=str(copy))
            disk.sync([copy])
            copy.replace(real)
    finally:
        release_index(git)


def release_index(git: Git) -> None:
    """Remove the lock on the real index if `changing_index` took it."""
    lock = state_folder(git).with_name("index.lock")
    with suppress(FileNotFoundError):
        if lock.read_bytes() == _OUR_LOCK:
            lock.unlink()


def reset_paths(git: Git, source: str, paths: Sequence[str]) -> None:
    """Set these paths in the index to what `source` has."""
    if paths:
        listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
        git("--literal-pathspecs", "reset", "--quiet", *listed, source, stdin="\0".join(paths))


def remove_old_copies(git: Git) -> None:
    """Delete the copies that a Tasuki with format 1 left beside the real index, once they are too old to be in use."""
    for path in git.own_file("index").parent.glob("tasuki-index-*"):
        if path.stat().st_ctime < time.time() - 3600:
            path.unlink(missing_ok=True)


def _remove_leftovers(folder: Path) -> None:
    """Delete the copies that killed processes left in a state folder, unless any copy is still in use."""
    descriptor = locks.take_if_free(folder / "copies.flock")
    if descriptor is not None:
        for path in folder.glob("index-*"):
            path.unlink(missing_ok=True)
        os.close(descriptor)


@contextmanager
def _copy_of_index(folder: Path) -> Iterator[Path]:
    copy = folder / f"index-{os.urandom(6).hex()}"
    try:
        with locks.holding(folder / "copies.flock", shared=True):
            with suppress(FileNotFoundError):
                shutil.copy2(folder.with_name("index"), copy)
            yield copy
    finally:
        copy.unlink(missing_ok=True)
        _remove_leftovers(folder)
