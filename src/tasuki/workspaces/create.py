"""Creates a task's worktree, or creates it again from its last save."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.board.read.handoffs import handoffs_of
from tasuki.board.read.records import get_timeline
from tasuki.board.read.resolved_task import resolve_task
from tasuki.domain.errors import ProgramFailed, Refused
from tasuki.domain.workspaces import WorkspaceRecord
from tasuki.git import snapshots, task_branches, tool_caches, worktrees
from tasuki.workspaces import replace_files
from tasuki.workspaces.unsaved_files import Source

if TYPE_CHECKING:
    from tasuki.workspaces.workspace import Workspace


def build(workspace: "Workspace") -> None:
    """The record says `made` only at the end, so a folder that was half built is never taken for work."""
    board, path = workspace.board, workspace.path
    if workspace.record.made and path.exists() and any(path.iterdir()):
        raise Refused(
            f"{path} has lost its .git file. Move the folder away and retry: it is rebuilt from its last save."
        )
    source = board.workspace(workspace.record.source) if workspace.record.source else None
    workspace.gather(*filter(None, [source]))
    if not workspace.record.saved:
        _choose_start(workspace, source)
    record = workspace.record
    assert record.head and record.saved
    title = board.task(record.id).title
    branch = task_branches.claim(
        workspace.repo, board.uid, record.id, title, record.head, record.branch
    )
    if board.shared and record.branch:
        _catch_up(workspace, branch)
    workspace.update(branch=branch, made=False, artifacts={})
    shutil.rmtree(board.folder.notes_on(record.id), ignore_errors=True)

    worktrees.build(workspace.repo, workspace.git, branch, record.saved)
    copied = worktrees.copy_in(
        workspace.repo.folder, path, resolve_task(board, workspace.task.id).project.copy
    )
    workspace.update(set_up=None, copied=tuple(dict.fromkeys([*record.copied, *copied])))
    if (
        path / ".gitmodules"
    ).exists():  # This is for those who only read. The set-up reports a failure.
        workspace.git.maybe("submodule", "update", "--init", "--recursive")
    workspace.record_unsaved(record.saved, Source.CHECK)  # These come from the post-checkout hook.
    if workspace.git.tree_of("HEAD") != workspace.git.tree_of(record.saved):
        replace_files.include_all_of(workspace, record.saved)
    _write_reports(workspace)
    workspace.update(made=True)


def _choose_start(workspace: "Workspace", source: WorkspaceRecord | None) -> None:
    """A subtask starts from its parent's files, and any other task from its branch as that is now."""
    record = workspace.record
    head = record.head or "HEAD"
    if source:
        head = source.head or head
        start, base = source.start or head, source.saved or head
    else:
        if record.target:
            head = workspace.repo.commit_at(f"refs/heads/{record.target}") or head
        start = base = head
    workspace.update(start=start, head=head, base=base, saved=workspace.pin(base))


def _catch_up(workspace: "Workspace", branch: str) -> None:
    """The work has been on another host. Whatever this one still has of it is put aside, and never used."""
    repo, record = workspace.repo, workspace.record
    aside = f"refs/tasuki/left/{workspace.board.uid}/{record.id}"
    if (workspace.path / ".git").exists():
        with suppress(ProgramFailed):
            left = snapshots.record(workspace.git, workspace.files(), "HEAD")
            repo("update-ref", f"{aside}/{left[:10]}", left)
    tip = repo.commit_at(f"refs/heads/{branch}")
    if tip and record.head and tip != record.head:
        repo("update-ref", f"{aside}/{tip[:10]}", tip)
        repo("update-ref", f"refs/heads/{branch}", record.head)
    workspace.pin(record.saved or "HEAD")


def _write_reports(workspace: "Workspace") -> None:
    board = workspace.board
    for step, _ in get_timeline(board, workspace.record.id):
        name = step.config.writes
        if name and Path(name).parts[0] == tool_caches.NOTES:
            for handoff in handoffs_of(board, step.id)[:1]:
                if handoff.report:
                    workspace.write(name, handoff.report)
