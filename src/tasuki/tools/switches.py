"""Puts merged files into a workspace, and clears up after a change of files that was interrupted."""

from typing import TYPE_CHECKING, Any

from tasuki.domain.errors import Refused
from tasuki.domain.tasks import Kind
from tasuki.domain.text import some
from tasuki.tools.unsaved import Source
from tasuki.workspaces import branch_updates, snapshots, switching
from tasuki.workspaces.indexes import private_index, reset_paths
from tasuki.workspaces.journals import Journal

if TYPE_CHECKING:
    from tasuki.tools.workplace import Workplace


def switch_to(workplace: "Workplace", commit: str, **changes: Any) -> None:
    """Make a commit the saved files, and then change the files on disk to match. They must be saved first.

    `changes` are further fields of the workspace's record, which change in the same step.
    """
    git, old = workplace.git, workplace.record.saved or "HEAD"
    blockers = switching.in_the_way(git, old, commit)
    unsaved = workplace.unsaved()
    precious = [name for name in blockers if unsaved.source_of(name) is not Source.CHECK]
    if precious:
        raise Refused(f"Merging would overwrite {some(precious)} in {workplace.path}. Move that away and retry.")
    for name in blockers:
        (workplace.path / name).unlink(missing_ok=True)
    workplace.adopt(snapshots.changed_paths(git, old, commit))

    journal = _journal(workplace)
    journal.begin(old=old, commit=commit)
    workplace.update(saved=workplace.pin(commit), **changes)
    switching.switch(git, old, commit)
    include_all_of(workplace, commit)
    journal.end()


def include_all_of(workplace: "Workplace", commit: str) -> None:
    """Make sure that the next save has all of a commit whose files were just put in the workspace.

    Putting files on disk is not enough for those that git ignores, submodules, and what a sparse checkout omits.
    """
    git, files = workplace.git, workplace.files()
    missed = snapshots.changed_paths(git, files, commit)
    if not missed:
        return
    workplace.include(snapshots.added_paths(git, files, commit))
    if workplace.record.kind is Kind.WORKTREE:
        reset_paths(git, commit, missed)
    submodules = snapshots.changed_submodules(git, files, commit)
    if submodules:
        with private_index(git, commit) as private:
            private("submodule", "update", "--init", "--recursive", "--", *submodules)


def recover(workplace: "Workplace") -> None:
    """Finish or undo what Tasuki was doing to the workspace's files when it was interrupted."""
    branch_updates.recover(workplace.git)
    journal = _journal(workplace)
    note = journal.interrupted()
    if note and note["commit"] == workplace.record.saved:  # Otherwise no file had been touched yet.
        switching.repair(workplace.git, note["commit"], note["old"])
        include_all_of(workplace, note["commit"])
    journal.end()


def recover_checkout(workplace: "Workplace") -> None:
    """Finish or undo the task's interrupted landing or commit in the user's own checkout."""
    landing = workplace.task.orders.lands
    if landing:
        from tasuki.workspaces import branches

        branches.recover(workplace.repo, landing.branch)
    elif workplace.record.kind is Kind.DIR and workplace.in_git:
        branch_updates.recover(workplace.git)


def _journal(workplace: "Workplace") -> Journal:
    return Journal(workplace.board.folder.notes_on(workplace.record.id), "switch")
