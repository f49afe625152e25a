"""Protects the user's untracked files while a task works in their own checkout."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from tasuki.domain.workspaces import WorkspaceKind
from tasuki.git import snapshots
from tasuki.git.indexes import private_index
from tasuki.workspaces.unsaved_files import Source

if TYPE_CHECKING:
    from tasuki.workspaces.workspace import Workspace


def back_up(workspace: "Workspace") -> None:
    """Copy them before a run that edits. A worktree has none."""
    if workspace.record.kind is WorkspaceKind.DIR and workspace.in_git:
        unsaved = workspace.unsaved()
        names = _not_ignored(workspace, unsaved.recorded_as(Source.USER, Source.USER_LATER))
        unsaved.back_up(names, workspace.board.limits.attachment)


def keep_overwritten(workspace: "Workspace") -> None:
    """After such a run, add those that it has changed or deleted to the files that the work started from.

    The diff then shows what became of them, and a commit does not take their earlier lines for the task's.
    """
    unsaved = workspace.unsaved()
    changed = unsaved.changed_files_of_user()
    visible = _not_ignored(workspace, changed)
    originals = {}
    for name in changed:
        content = unsaved.backup_of(name)
        if content is not None or name in visible:
            originals[name] = content or b""
    if originals:
        _add_to_start(workspace, originals)
    unsaved.drop_backups()


def created_between_runs(workspace: "Workspace") -> list[str]:
    """List those that the user has added since the work began."""
    return sorted(_not_ignored(workspace, workspace.unsaved().recorded_as(Source.USER_LATER)))


def _add_to_start(workspace: "Workspace", originals: dict[str, bytes]) -> None:
    git, record = workspace.git, workspace.record
    assert record.base and record.saved

    def amended(commit: str, *other_parents: str) -> str:
        tree = snapshots.with_contents(git, git.tree_of(commit), originals)
        return snapshots.record(git, tree, commit, *other_parents)

    base = amended(record.base)
    committed = amended(record.committed) if record.committed else None
    saved = amended(record.saved, base, committed or base)
    workspace.update(base=base, committed=committed, saved=workspace.pin(saved))
    workspace.adopt(originals)


def _not_ignored(workspace: "Workspace", unsaved: Collection[str]) -> set[str]:
    """Pick the unsaved files that exist and that git does not ignore, whether or not they are staged."""
    if not unsaved:
        return set()
    with private_index(workspace.git, workspace.record.saved) as private:
        return {
            name for name in snapshots.untracked(private) if not name.endswith("/")
        }.intersection(unsaved)
