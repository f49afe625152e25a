"""Puts merged files into a workspace, and clears up after a change of files that was interrupted."""

from typing import TYPE_CHECKING, Any

from tasuki.domain.errors import Refused
from tasuki.domain.text import some
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.git import branch_updates, snapshots, switching
from tasuki.git.indexes import private_index, reset_paths
from tasuki.git.journals import Journal
from tasuki.workspaces.unsaved_files import Source

if TYPE_CHECKING:
    from tasuki.workspaces.workspace import Workspace


def switch_to(workspace: "Workspace", commit: str, **changes: Any) -> None:
    """Make a commit the saved files, and then change the files on disk to match. They must be saved first.

    `changes` are further fields of the workspace's record, which change in the same step.
    """
    git, old = workspace.git, workspace.record.saved or "HEAD"
    blockers = switching.in_the_way(git, old, commit)
    unsaved = workspace.unsaved()
    precious = [name for name in blockers if unsaved.source_of(name) is not Source.CHECK]
    if precious:
        raise Refused(
            f"Merging would overwrite {some(precious)} in {workspace.path}. Move that away and retry."
        )
    for name in blockers:
        (workspace.path / name).unlink(missing_ok=True)
    workspace.adopt(snapshots.changed_paths(git, old, commit))

    journal = _journal(workspace)
    journal.begin(old=old, commit=commit)
    workspace.update(saved=workspace.pin(commit), **changes)
    switching.switch(git, old, commit)
    include_all_of(workspace, commit)
    journal.end()


def include_all_of(workspace: "Workspace", commit: str) -> None:
    """Make sure that the next save has all of a commit whose files were just put in the workspace.

    Putting files on disk is not enough for those that git ignores, submodules, and what a sparse checkout omits.
    """
    git, files = workspace.git, workspace.files()
    missed = snapshots.changed_paths(git, files, commit)
    if not missed:
        return
    workspace.include(snapshots.added_paths(git, files, commit))
    if workspace.record.kind is WorkspaceKind.WORKTREE:
        reset_paths(git, commit, missed)
    submodules = snapshots.changed_submodules(git, files, commit)
    if submodules:
        with private_index(git, commit) as private:
            private("submodule", "update", "--init", "--recursive", "--", *submodules)


def recover(workspace: "Workspace") -> None:
    """Finish or undo what Tasuki was doing to the workspace's files when it was interrupted."""
    branch_updates.recover(workspace.git)
    journal = _journal(workspace)
    note = journal.interrupted()
    if note and note["commit"] == workspace.record.saved:  # Otherwise no file had been touched yet.
        switching.repair(workspace.git, note["commit"], note["old"])
        include_all_of(workspace, note["commit"])
    journal.end()


def recover_checkout(workspace: "Workspace") -> None:
    """Finish or undo the task's interrupted landing or commit in the user's own checkout."""
    landing = workspace.task.config.landing
    if landing:
        from tasuki.git import branches

        branches.recover(workspace.repo, landing.branch)
    elif workspace.record.kind is WorkspaceKind.DIR and workspace.in_git:
        branch_updates.recover(workspace.git)


def _journal(workspace: "Workspace") -> Journal:
    return Journal(workspace.board.folder.notes_on(workspace.record.id), "switch")
