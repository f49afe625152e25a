"""Brings back the files that a task's runs have removed or overwritten in the user's own folder."""

import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tasuki.board import Board
from tasuki.board.read.records import list_live_runs, runs_of_family
from tasuki.domain.errors import NotFound, Refused
from tasuki.domain.folder_changes import MOST_NAMES, shown_name
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message, some_of
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.workspaces.own_folder import checkpoints, folder_listing, restoring
from tasuki.workspaces.own_folder.checkpoint_expiry import KEPT_DAYS
from tasuki.workspaces.own_folder.checkpoint_store import LOST, CheckpointStore, Listing, Losses
from tasuki.workspaces.workspace import Workspace


@immutable
class Restored:
    """The result of a restore. Paths are relative to the folder, and a folder ends in a slash."""

    folder: str
    restored: list[str]
    kept: dict[str, str]  # Each of these paths had something newer, which now has the other path.
    skipped: list[str]  # These removed files exist again, with other contents.
    unavailable: list[str]  # These have no copy, and git does not have them.
    dry_run: bool

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"notices": [str(notice) for notice in self.notices()]}

    def notices(self) -> list[Message]:
        notices = []
        files = some_of(self.restored, MOST_NAMES)
        if not (self.restored or self.skipped or self.unavailable):
            notices.append(Message("own_folder.nothing_to_restore"))
        elif not self.restored:
            notices.append(Message("own_folder.nothing_restored"))
        elif self.dry_run:
            notices.append(Message("own_folder.would_restore", files=files, folder=self.folder))
        else:
            notices.append(Message("own_folder.restored", files=files, folder=self.folder))
        if self.kept:
            notices.append(Message("own_folder.kept", files=some_of(list(self.kept.values()), 20)))
        if self.skipped:
            notices.append(Message("own_folder.skipped", files=some_of(self.skipped, 20)))
        if self.unavailable:
            notices.append(Message("own_folder.unavailable", files=some_of(self.unavailable, 20)))
        return notices


def restore(
    board: Board,
    task_id: int,
    paths: Sequence[str] = (),
    *,
    run: int | None = None,
    dry_run: bool = False,
) -> Restored:
    """Restore what was removed, or else the named paths, which may also have been overwritten.

    A file comes back as it was before the first run that changed it, or before `run`. A path is
    absolute, or relative to the task's folder.
    """
    store = _store_of(board, task_id)
    with store.locked():
        _require_no_live_run(board, store.folder)
        checkpoints.close_abandoned(board, store)
        history = _history(board, store, task_id, run)

        earliest: Listing = {}
        for losses in reversed(history):
            earliest |= losses.entries
        if paths:
            names = {name for path in paths for name in _names_at(path, store.folder, earliest)}
        else:
            names = {name for losses in history for name in losses.removed}
        wanted = _without_contradictions({name: earliest[name] for name in names})
        needed, skipped = _still_needed(store.folder, wanted, replace=bool(paths))

        done = restoring.Restoration(restored=needed)
        if not dry_run:
            store.folder.mkdir(exist_ok=True)
            done = restoring.restore(store, needed)

    return Restored(
        folder=shown_name(str(store.folder)),
        restored=checkpoints.outermost(done.restored),
        kept={shown_name(old): shown_name(new) for old, new in done.kept.items()},
        skipped=[shown_name(name) for name in skipped],
        unavailable=[shown_name(name) for name in done.unavailable],
        dry_run=dry_run,
    )


def _store_of(board: Board, task_id: int) -> CheckpointStore:
    workspace = Workspace(board, task_id)
    if workspace.record.kind is not WorkspaceKind.DIR:
        raise Refused("own_folder.not_own_folder", id=task_id)
    if not board.is_here(workspace.record.home):
        raise Refused("own_folder.on_another_host", id=task_id, host=workspace.record.home)
    return checkpoints.store_of(workspace)


def _require_no_live_run(board: Board, folder: Path) -> None:
    for run in list_live_runs(board):
        record = board.workspace(board.task(run.task).workspace)
        if record.kind is not WorkspaceKind.DIR or not board.is_here(record.home):
            continue
        other = Path(os.path.realpath(record.path))
        if other.is_relative_to(folder) or folder.is_relative_to(other):
            raise Refused("own_folder.run_is_live", id=run.task, folder=other)


def _history(board: Board, store: CheckpointStore, task_id: int, run: int | None) -> list[Losses]:
    """Return what each of the task's runs has lost, the oldest first."""
    runs = {own.id: own for _, own in runs_of_family(board, task_id)}
    if run is not None:
        if run not in runs:
            raise NotFound("own_folder.no_such_run", id=task_id, run=run)
        runs = {run: runs[run]}

    history = [store.read_losses(run_id) for run_id in store.runs_with(LOST) if run_id in runs]
    if history:
        return history
    if any(own.folder_changes and own.folder_changes.can_restore for own in runs.values()):
        raise NotFound("own_folder.checkpoint_gone", id=task_id, days=KEPT_DAYS)
    raise NotFound("own_folder.nothing_lost", id=task_id)


def _names_at(typed: str, folder: Path, listing: Listing) -> list[str]:
    """Return the listed names that are a path or lie in it. It may be typed as it was shown."""
    path = Path(os.path.normpath(folder / typed))
    names = []
    if typed and path.is_relative_to(folder):
        prefix = shown_name(f"{path}/").replace("//", "/")
        names = [name for name in listing if shown_name(f"{folder / name}/").startswith(prefix)]
    if not names:
        raise NotFound("own_folder.path_not_lost", path=shown_name(typed), folder=folder)
    return names


def _without_contradictions(listing: Listing) -> Listing:
    """Leave out what a later run had in a folder that was a file or a link at first."""
    files = {name for name, entry in listing.items() if not stat.S_ISDIR(entry.mode)}
    return {
        name: entry
        for name, entry in listing.items()
        if files.isdisjoint(map(str, Path(name).parents))
    }


def _still_needed(folder: Path, wanted: Listing, *, replace: bool) -> tuple[Listing, list[str]]:
    """Return what differs from the folder, and the names that only `replace` would restore."""
    present = restoring.present_entries(folder, wanted)
    needed = {}
    skipped = []
    for name, entry in sorted(wanted.items()):
        now = present.get(name)
        if now and folder_listing.is_same(folder / name, now, entry):
            continue
        if replace or not now or stat.S_IFMT(now.mode) != stat.S_IFMT(entry.mode):
            needed[name] = entry
        elif not stat.S_ISDIR(entry.mode):
            skipped.append(name)
    return needed, skipped
