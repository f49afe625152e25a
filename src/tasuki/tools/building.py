"""Creates a task's worktree, or creates it again from its last save."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.domain.errors import ProgramFailed, Refused
from tasuki.domain.tasks import Workspace
from tasuki.tools import switches
from tasuki.tools.unsaved import Source
from tasuki.workspaces import caches, snapshots, task_branches, worktrees

if TYPE_CHECKING:
    from tasuki.tools.workplace import Workplace


def build(workplace: "Workplace") -> None:
    """The record says `made` only at the end, so a folder that was half built is never taken for work."""
    board, path = workplace.board, workplace.path
    if workplace.record.made and path.exists() and any(path.iterdir()):
        raise Refused(
            f"{path} has lost its .git file. Move the folder away and retry: it is rebuilt from its last save."
        )
    source = board.workspace(workplace.record.source) if workplace.record.source else None
    workplace.gather(*filter(None, [source]))
    if not workplace.record.saved:
        _choose_start(workplace, source)
    record = workplace.record
    assert record.head and record.saved
    title = board.task(record.id).title
    branch = task_branches.claim(workplace.repo, board.uid, record.id, title, record.head, record.branch)
    if board.shared and record.branch:
        _catch_up(workplace, branch)
    workplace.update(branch=branch, made=False, litter={})
    shutil.rmtree(board.folder.notes_on(record.id), ignore_errors=True)

    worktrees.build(workplace.repo, workplace.git, branch, record.saved)
    copied = worktrees.copy_in(workplace.repo.folder, path, board.job(workplace.task.id).origin.copy)
    workplace.update(set_up=None, copied=tuple(dict.fromkeys([*record.copied, *copied])))
    if (path / ".gitmodules").exists():  # This is for those who only read. The set-up reports a failure.
        workplace.git.maybe("submodule", "update", "--init", "--recursive")
    workplace.record_unsaved(record.saved, Source.CHECK)  # These come from the post-checkout hook.
    if workplace.git.tree_of("HEAD") != workplace.git.tree_of(record.saved):
        switches.include_all_of(workplace, record.saved)
    _write_reports(workplace)
    workplace.update(made=True)


def _choose_start(workplace: "Workplace", source: Workspace | None) -> None:
    """A subtask starts from its parent's files, and any other task from its branch as that is now."""
    record = workplace.record
    head = record.head or "HEAD"
    if source:
        head = source.head or head
        start, base = source.start or head, source.saved or head
    else:
        if record.target:
            head = workplace.repo.commit_at(f"refs/heads/{record.target}") or head
        start = base = head
    workplace.update(start=start, head=head, base=base, saved=workplace.pin(base))


def _catch_up(workplace: "Workplace", branch: str) -> None:
    """The work has been on another host. Whatever this one still has of it is put aside, and never used."""
    repo, record = workplace.repo, workplace.record
    aside = f"refs/tasuki/left/{workplace.board.uid}/{record.id}"
    if (workplace.path / ".git").exists():
        with suppress(ProgramFailed):
            left = snapshots.record(workplace.git, workplace.files(), "HEAD")
            repo("update-ref", f"{aside}/{left[:10]}", left)
    tip = repo.commit_at(f"refs/heads/{branch}")
    if tip and record.head and tip != record.head:
        repo("update-ref", f"{aside}/{tip[:10]}", tip)
        repo("update-ref", f"refs/heads/{branch}", record.head)
    workplace.pin(record.saved or "HEAD")


def _write_reports(workplace: "Workplace") -> None:
    board = workplace.board
    for step, _ in board.timeline(workplace.record.id):
        name = step.orders.writes
        if name and Path(name).parts[0] == caches.NOTES:
            for handoff in board.handoffs_of(step.id)[:1]:
                if handoff.report:
                    workplace.write(name, handoff.report)
