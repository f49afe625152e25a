"""Keeps a checkpoint of the user's own folder before a run, and finds what the run has lost.

Once the run has ended, its checkpoint holds only what was removed or overwritten.
"""

import os
import stat
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.board import Board
from tasuki.board.read.records import list_live_runs
from tasuki.domain.folder_changes import shown_name
from tasuki.host import disk
from tasuki.workspaces.own_folder import folder_listing
from tasuki.workspaces.own_folder.checkpoint_store import (
    UNTRACKED,
    WHOLE,
    CheckpointStore,
    Listing,
    Losses,
)
from tasuki.workspaces.own_folder.folder_listing import TooLarge

if TYPE_CHECKING:
    from tasuki.workspaces.workspace import Workspace


def store_of(workspace: "Workspace") -> CheckpointStore:
    return CheckpointStore(workspace.board.folder, Path(os.path.realpath(workspace.path)))


def take(workspace: "Workspace", run_id: int) -> bool:
    """Keep a checkpoint of the whole folder, or return False if the folder is too large.

    A run that has a checkpoint already keeps that one.
    """
    store = store_of(workspace)
    path = store.file_of(run_id, WHOLE)
    with store.locked():
        if path.exists():
            return True
        store.create()
        close_abandoned(workspace.board, store)

        previous = store.read_listing(store.latest)
        try:
            listing = folder_listing.list_whole(store, workspace.board.limits, previous)
        except TooLarge:
            store.latest.unlink(missing_ok=True)
            store.drop_unused_copies()
            return False

        if listing != previous or not store.latest.exists():
            store.write_listing(store.latest, listing)
        store.latest.touch()  # Clean-up goes by this time.
        path.hardlink_to(store.latest)
        disk.sync([path])
        return True


def take_untracked(workspace: "Workspace", names: Collection[str]) -> None:
    """Keep these untracked files for the workspace's run, however large the folder is."""
    assert workspace.run_id
    store = store_of(workspace)
    with store.locked(), suppress(TooLarge):
        store.create()
        listing = folder_listing.list_files(store, names, workspace.board.limits.attachment)
        store.write_listing(store.file_of(workspace.run_id, UNTRACKED), listing)


class UntrackedOriginals:
    """Reads the files that `take_untracked` has kept. No ignored file is among them."""

    def __init__(self, workspace: "Workspace") -> None:
        self._store = store_of(workspace)
        path = self._store.file_of(workspace.run_id or 0, UNTRACKED)
        self._listing = self._store.read_listing(path)

    def content_of(self, name: str) -> bytes | None:
        entry = self._listing.get(name)
        if not entry or not entry.has_copy:
            return None
        return self._store.copy_of(entry.content).read_bytes()

    def is_unchanged(self, name: str) -> bool:
        """Say whether a file has its original content. Its mode does not matter."""
        path = self._store.folder / name
        before = self._listing.get(name)
        now = folder_listing.look_at(path)
        if not before or not now:
            return False
        return folder_listing.is_same(path, now, before._replace(mode=now.mode))


def outermost(listing: Listing) -> list[str]:
    """Name the entries for a person. A folder ends in a slash, and stands for all that it holds."""
    names = []
    for name, entry in sorted(listing.items()):
        if name.rpartition("/")[0] in listing:
            continue
        if stat.S_ISDIR(entry.mode):
            name += "/"
        names.append(shown_name(name))
    return names


def is_open(store: CheckpointStore, run_id: int) -> bool:
    """Say whether a run has a checkpoint that is still to be compared with the folder."""
    return any(store.file_of(run_id, kind).exists() for kind in (WHOLE, UNTRACKED))


def compare(board: Board, store: CheckpointStore, run_id: int) -> Losses:
    """Record and return what a run has removed or overwritten so far. The store must be locked."""
    listing = store.read_listing(store.file_of(run_id, UNTRACKED))
    listing |= store.read_listing(store.file_of(run_id, WHOLE))
    removed, overwritten = folder_listing.compare(store.folder, listing)
    losses = Losses(run_id, board.now(), removed, overwritten)
    store.write_losses(losses)
    return losses


def close(store: CheckpointStore, run_id: int) -> None:
    """Keep only what an ended run has lost, as last compared. The store must be locked."""
    for kind in (WHOLE, UNTRACKED):
        store.file_of(run_id, kind).unlink(missing_ok=True)


def close_abandoned(board: Board, store: CheckpointStore) -> None:
    """Compare and close the checkpoints of runs that have ended without a worker doing that."""
    run_ids = set(store.runs_with(WHOLE, UNTRACKED))
    if not run_ids:
        return
    for run_id in run_ids - {run.id for run in list_live_runs(board)}:
        compare(board, store, run_id)
        close(store, run_id)
