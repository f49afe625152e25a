"""Moves the branch of a working tree so that it ends fully moved or not at all, even if Tasuki is killed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tasuki.git import indexes, snapshots, switching
from tasuki.git.command import Git
from tasuki.git.journals import Journal, state_folder
from tasuki.host import locks


@contextmanager
def exclusive(git: Git) -> Iterator[tuple[Journal, int]]:
    """Wait for any other update of this working tree, and clear up after an interrupted one.

    The descriptor holds the lock. A git that inherits it keeps others out even if this process dies first.
    """
    journal = _journal(git)
    with locks.holding(journal.lock) as descriptor:
        settle(git, journal)
        yield journal, descriptor


def recover(git: Git) -> None:
    """Clear up after an update of this working tree that was interrupted, if there was one."""
    journal = _journal(git)
    if not journal.is_open():
        return
    descriptor = locks.take_if_free(journal.lock)
    if descriptor is not None:
        try:
            settle(git, journal)
        finally:
            os.close(descriptor)


def settle(git: Git, journal: Journal) -> None:
    """Make the files and the index agree with the branch, however far the noted update got."""
    note = journal.interrupted()
    if note is None:
        return
    indexes.release_index(git)
    if note["kind"] == "fast-forward":
        _settle_fast_forward(git, note)
    elif note["kind"] == "commit":
        _settle_commit(git, note)
    journal.end()


def _settle_fast_forward(git: Git, note: dict[str, Any]) -> None:
    """The files change first, then the branch, and then the index."""
    old, new = note["old"], note["new"]
    head = git.commit_at("HEAD")
    if head == new:
        with indexes.changing_index(git) as private:
            indexes.reset_paths(private, new, snapshots.changed_paths(git, old, new))
    elif head and not git.contains(
        head, new
    ):  # The user may have committed some of these files since.
        switching.repair(git, old, new, spared=snapshots.changed_paths(git, old, head))


def _settle_commit(git: Git, note: dict[str, Any]) -> None:
    """Take back a commit that a hook changed. Otherwise show the commit to the real index, which has not seen it."""
    last_move = (
        git.maybe(
            "log", "--walk-reflogs", "-1", "--no-show-signature", "--format=%gs", "HEAD", "--"
        )
        or ""
    )
    if not last_move.startswith(note["mark"]):
        return  # The commit was never made, or the user has gone on since.
    if git.tree_of("HEAD") != note["tree"]:
        git("update-ref", "-m", "tasuki: a hook changed the files", "HEAD", note["parent"])
        return
    with indexes.changing_index(git) as private:
        indexes.reset_paths(private, "HEAD", note["paths"])


def _journal(git: Git) -> Journal:
    return Journal(state_folder(git), "branch-update")
