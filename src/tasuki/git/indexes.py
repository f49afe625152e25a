"""Temporary copies of git's index, with which Tasuki leaves alone what the user has staged."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tasuki.domain.errors import Refused
from tasuki.git.command import Git
from tasuki.git.journals import state_folder
from tasuki.host import disk, locks

# Tasuki recognises its own index.lock by these exact bytes, also after an upgrade.
_OUR_LOCK = (
    b"Tasuki is updating this checkout. "
    b"If it was interrupted, `tasuki dispatch --until-idle` clears up.\n"
)
_COPY_LIFETIME = 3600  # No copy of the index is in use for this many seconds.


@contextmanager
def private_index(git: Git, tree: str | None = None) -> Iterator[Git]:
    """Yield a git that uses a temporary index, which holds `tree` if that is given.

    The index starts as a copy of the real one, whose timestamps save git from reading every file.
    """
    with _copy_of_index(state_folder(git)) as copy:
        private = git.with_env(GIT_INDEX_FILE=str(copy))
        if tree:
            private("read-tree", "--reset", "-i", tree)
        yield private


@contextmanager
def changing_index(git: Git) -> Iterator[Git]:
    """Lock the real index, and yield a git whose copy replaces it if the block has no error.

    The lock file has a text of Tasuki's own, so after a crash it can be told from another git's.
    """
    folder = state_folder(git)
    real_index = folder.with_name("index")
    lock = folder.with_name("index.lock")
    try:
        with lock.open("xb", buffering=0) as file:
            file.write(_OUR_LOCK)
    except FileExistsError:
        raise Refused("git.index_locked", folder=git.folder, lock=lock) from None

    try:
        disk.sync([lock])
        with _copy_of_index(folder) as copy:
            yield git.with_env(GIT_INDEX_FILE=str(copy))
            disk.sync([copy])
            copy.replace(real_index)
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
    if not paths:
        return
    from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
    git("--literal-pathspecs", "reset", "--quiet", *from_stdin, source, stdin="\0".join(paths))


def remove_old_copies(git: Git) -> None:
    """Delete the unused copies that a Tasuki with format 1 has left beside the real index."""
    for path in git.own_folder().glob("tasuki-index-*"):
        if path.stat().st_ctime < time.time() - _COPY_LIFETIME:
            path.unlink(missing_ok=True)


@contextmanager
def _copy_of_index(folder: Path) -> Iterator[Path]:
    """Yield a temporary copy in a state folder. A shared lock shows that a copy is in use."""
    import shutil

    copy = folder / f"index-{os.urandom(6).hex()}"
    try:
        with locks.holding(folder / "copies.flock", shared=True):
            with suppress(FileNotFoundError):
                shutil.copy2(folder.with_name("index"), copy)
            yield copy
    finally:
        copy.unlink(missing_ok=True)
        _remove_leftovers(folder)


def _remove_leftovers(folder: Path) -> None:
    """Delete the copies that killed processes have left, unless any copy is still in use."""
    descriptor = locks.take_if_free(folder / "copies.flock")
    if descriptor is None:
        return
    for path in folder.glob("index-*"):
        path.unlink(missing_ok=True)
    os.close(descriptor)
