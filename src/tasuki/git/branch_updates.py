"""Makes an update of a working tree's branch happen fully or not at all, even if Tasuki is killed.

`branches.py` and `commits.py` write each update into a journal before they start it. This module
holds the lock around an update, and finishes or undoes one that the journal still shows.
"""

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
    """Wait for any other update of this working tree, and clean up after an interrupted one.

    The block gets the journal, and the descriptor that holds the lock. A git that inherits the
    descriptor keeps others out even if this process dies first.
    """
    journal = _journal(git)
    with locks.holding(journal.lock) as descriptor:
        finish_or_undo(git, journal)
        yield journal, descriptor


def recover(git: Git) -> None:
    """Clean up after an update of this working tree that was interrupted, if there was one."""
    journal = _journal(git)
    if not journal.is_open():
        return
    descriptor = locks.take_if_free(journal.lock)
    if descriptor is None:
        return  # The update is still running.
    try:
        finish_or_undo(git, journal)
    finally:
        os.close(descriptor)


def finish_or_undo(git: Git, journal: Journal) -> None:
    """Make the files and the index agree with the branch, however far the journal's update got."""
    update = journal.interrupted()
    if update is None:
        return
    indexes.release_index(git)
    if update["kind"] == "fast-forward":
        _settle_fast_forward(git, update["old"], update["new"])
    elif update["kind"] == "commit":
        _settle_commit(git, update)
    journal.end()


def _settle_fast_forward(git: Git, old: str, new: str) -> None:
    """Finish a fast-forward if the branch has moved, and otherwise undo it.

    A fast-forward changes the files first, then the branch, and then the index.
    """
    head = git.commit_at("HEAD")
    if head == new:
        with indexes.changing_index(git) as private:
            indexes.reset_paths(private, new, snapshots.changed_paths(git, old, new))
    elif head and not git.contains(head, new):
        committed_by_user = snapshots.changed_paths(git, old, head)
        switching.repair(git, old, new, skip=committed_by_user)


def _settle_commit(git: Git, update: dict[str, Any]) -> None:
    """Undo a commit that a hook has changed. Otherwise bring the real index up to date with it.

    The commit was made from a private index, so the real index has not seen it.
    """
    last_move = git.reflog("HEAD", "-1", "--format=%gs")
    if not last_move.startswith(update["mark"]):
        return  # The commit was never made, or the user has moved HEAD since.
    if git.tree_of("HEAD") != update["tree"]:
        git("update-ref", "-m", "tasuki: a hook changed the files", "HEAD", update["parent"])
        return
    with indexes.changing_index(git) as private:
        indexes.reset_paths(private, "HEAD", update["paths"])


def _journal(git: Git) -> Journal:
    return Journal(state_folder(git), "branch-update")
