"""Protects the user's untracked files while a task works in their own checkout."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from tasuki.domain.workspaces import WorkspaceKind
from tasuki.git import snapshots
from tasuki.git.indexes import private_index
from tasuki.workspaces.unsaved_files import USER_SOURCES, Source

if TYPE_CHECKING:
    from tasuki.workspaces.workspace import Workspace


def back_up(workspace: "Workspace") -> None:
    """Copy the user's untracked files before a run that edits. A worktree has no such files."""
    if workspace.record.kind is not WorkspaceKind.DIR or not workspace.in_git:
        return
    names = _not_ignored(workspace, workspace.unsaved_files().recorded_as(*USER_SOURCES))
    if names:
        from tasuki.workspaces.own_folder import checkpoints

        checkpoints.take_untracked(workspace, names)


def keep_overwritten(workspace: "Workspace") -> None:
    """Add the user's files that a run has changed or deleted to what the work started from.

    The diff then shows what became of them, and a commit does not take their earlier lines for the
    task's.
    """
    from tasuki.workspaces.own_folder.checkpoints import UntrackedOriginals

    backups = UntrackedOriginals(workspace)
    changed = workspace.unsaved_files().changed_files_of_user(backups.is_unchanged)
    not_ignored = _not_ignored(workspace, changed)
    originals = {}
    for name in changed:
        backup = backups.content_of(name)
        if backup is not None:
            originals[name] = backup
        elif name in not_ignored:
            originals[name] = b""  # It has no backup, for example because it was too large.

    if originals:
        _add_to_start(workspace, originals)


def created_between_runs(workspace: "Workspace") -> list[str]:
    """List the untracked files that the user has added since the work began."""
    names = workspace.unsaved_files().recorded_as(Source.USER_LATER)
    return sorted(_not_ignored(workspace, names))


def _add_to_start(workspace: "Workspace", originals: dict[str, bytes]) -> None:
    """Add files to each of the saves that the record names, as if they had always been there."""
    git = workspace.git
    record = workspace.record
    assert record.base and record.saved

    def with_originals(commit: str, *other_parents: str) -> str:
        tree = snapshots.with_contents(git, git.tree_of(commit), originals)
        return snapshots.commit_tree(git, tree, commit, *other_parents)

    base = with_originals(record.base)
    committed = None
    if record.committed:
        committed = with_originals(record.committed)
    saved = with_originals(record.saved, base, committed or base)

    workspace.update(base=base, committed=committed, saved=workspace.protect_commit(saved))
    workspace.count_as_work(originals)


def _not_ignored(workspace: "Workspace", names: Collection[str]) -> set[str]:
    """Pick the unsaved files that exist and that git does not ignore, staged or not."""
    if not names:
        return set()
    with private_index(workspace.git, workspace.record.saved) as private:
        untracked = {name for name in snapshots.untracked(private) if not name.endswith("/")}
    return untracked.intersection(names)
