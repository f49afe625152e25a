"""Frees the disk space of ended tasks, wherever that loses nothing."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from tasuki.board import Board
from tasuki.board.read.records import list_live_runs
from tasuki.board.read.workspaces import live_runs_in
from tasuki.domain.errors import Refused, TasukiError
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.text import one_line
from tasuki.git import task_branches, worktrees
from tasuki.host import disk, locks, process_tree
from tasuki.workspaces.preview_state import PreviewState, stop_preview
from tasuki.workspaces.reasons_to_keep import reason_to_keep
from tasuki.workspaces.workspace import Workspace

_LONGEST_CAUSE = 300

# A run's lock file stays for this long, because a dispatcher may be about to claim a task with it.
_NEW_LOCK_MS = 3_600_000
_RUN_TOKEN_GLOB = "[0-9a-f]" * 40


@immutable
class CleanupResult:
    """What clean-up did with one workspace."""

    task_id: int  # This is the id of the task that owns the workspace.
    path: str  # This is its folder, or its ref if its saves could not be compacted.
    reason: Message | None  # This says why it was kept. It is None if it was removed.


@immutable
class CleanupOptions:
    uncommitted: bool = False  # A worktree is also removed if its work is only saved.
    dry_run: bool = False
    discard: Collection[int] = ()  # These workspaces are removed whatever they hold.


def clean_up(board: Board, options: CleanupOptions) -> Iterator[CleanupResult]:
    """Remove the folders of ended tasks and what killed processes left. Then compact the saves."""
    from tasuki.workspaces import compaction

    for task_id in options.discard:
        task = board.task(task_id)
        if task.workspace != task_id or not task.status.ended:
            raise Refused("cleanup.cannot_discard", id=task_id)

    workspace_ids = _ids_in(board.folder.workspace(0).parent)
    yield from remove_workspaces(board, workspace_ids, options)
    if options.dry_run:
        return

    _empty_trash(board)
    _remove_files_of_ended_runs(board)
    _remove_ended_conversations(board)
    failures = compaction.compact_ended(board, options.uncommitted, options.discard)
    for workspace_id, error in failures:
        ref = Workspace(board, workspace_id).ref
        yield CleanupResult(workspace_id, ref, _describe_failure(error))


def remove_workspaces(
    board: Board, workspace_ids: list[int], options: CleanupOptions
) -> Iterator[CleanupResult]:
    """Remove these workspaces, or say why each is kept. One that is still in use is skipped."""
    working_folders = cache(process_tree.working_folders)  # It has to look at every process.
    for workspace_id in workspace_ids:
        path = board.folder.workspace(workspace_id)
        reason = None
        try:
            workspace = Workspace(board, workspace_id)
            with workspace.locked():
                if not path.exists() or not _has_ended(board, workspace_id):
                    continue
                if PreviewState(board.folder, workspace_id).folder.exists():
                    reason = _end_preview_unless_kept(workspace, options)
                else:
                    reason = _process_inside(path, working_folders())
                    reason = reason or _what_would_be_lost(workspace, options)
                if not reason and not options.dry_run:
                    _remove(workspace)
        except (TasukiError, OSError) as error:
            reason = _describe_failure(error)
        yield CleanupResult(workspace_id, str(path), reason)


def _end_preview_unless_kept(workspace: Workspace, options: CleanupOptions) -> Message | None:
    """End the preview of a folder that is to be removed. Otherwise say why the folder is kept."""
    reason = _what_would_be_lost(workspace, options)
    if reason or options.dry_run:
        return reason
    stop_preview(workspace)
    reason = _process_inside(workspace.path, process_tree.working_folders())
    return reason or _what_would_be_lost(workspace, options)


def _process_inside(path: Path, working_folders: set[str]) -> Message | None:
    if any(Path(folder).is_relative_to(path) for folder in working_folders):
        return Message("cleanup.process_inside")
    return None


def _what_would_be_lost(workspace: Workspace, options: CleanupOptions) -> Message | None:
    if workspace.record.id in options.discard:
        return None
    return reason_to_keep(workspace, remove_uncommitted=options.uncommitted)


def _describe_failure(error: Exception) -> Message:
    """Describe an error briefly, because git may print many lines."""
    message = Message("cleanup.failed", error=error)
    return message.with_texts(lambda text: one_line(" ".join(text.split()), _LONGEST_CAUSE))


def _has_ended(board: Board, workspace_id: int) -> bool:
    return board.task(workspace_id).status.ended and not live_runs_in(board, workspace_id)


def _remove(workspace: Workspace) -> None:
    """Save the files, move the folder into the trash in one step, and delete it there.

    If the folder were deleted in place, what a crash left of it would be saved as the work.
    """
    workspace.save()
    trash = workspace.board.folder.trash
    trash.mkdir(exist_ok=True)
    in_trash = trash / f"{workspace.record.id}-{os.urandom(4).hex()}"
    workspace.path.rename(in_trash)
    disk.sync([in_trash])
    _finish_removal(workspace, in_trash)


def _finish_removal(workspace: Workspace, in_trash: Path) -> None:
    """Delete a folder in the trash, with what git and Tasuki have recorded about it."""
    # After a crash in an earlier clean-up, the workspace may have been created again.
    if not workspace.path.exists():
        if workspace.is_worktree and workspace.has_repository:
            _remove_from_git(workspace)
        shutil.rmtree(workspace.board.folder.notes_on(workspace.record.id), ignore_errors=True)
    disk.delete_folder(in_trash)


def _remove_from_git(workspace: Workspace) -> None:
    repo = workspace.repo
    record = workspace.record
    worktrees.unregister(repo, workspace.path)
    if record.branch and _branch_holds_nothing(workspace):
        board_uid = workspace.board.uid
        task_branches.release(repo, board_uid, record.id, record.branch, record.head or "")


def _branch_holds_nothing(workspace: Workspace) -> bool:
    """Say whether the task's branch can be deleted, because it has no commit that is needed."""
    record = workspace.record
    if workspace.task.kind is TaskKind.LANDING:
        return True
    if not record.landed_as or not record.head:
        return False
    return record.head == record.start or workspace.repo.contains(record.landed_as, record.head)


def _empty_trash(board: Board) -> None:
    """Finish the removals of clean-ups that were killed."""
    for in_trash in sorted(board.folder.trash.glob("[0-9]*-*")):
        with suppress(TasukiError):  # The next clean-up tries again.
            workspace = Workspace(board, int(in_trash.name.partition("-")[0]))
            with workspace.locked():
                _finish_removal(workspace, in_trash)


def _remove_files_of_ended_runs(board: Board) -> None:
    """Remove the folders and the lock files that killed workers and dispatchers have left."""
    # The folders are listed first, so that a run that starts meanwhile is not taken for ended.
    run_ids = _ids_in(board.folder.run(0).parent)
    live_runs = list_live_runs(board)
    for run_id in set(run_ids) - {run.id for run in live_runs}:
        disk.delete_folder(board.folder.run(run_id))
    # A command such as `diff` can start a sandbox of its own, for git's filters.
    for folder in board.folder.run(0).parent.glob("sandbox-*"):
        owner_pid = folder.name.rpartition("-")[2]
        if Path("/proc", owner_pid).exists():  # A shell can use one for hours.
            continue
        with suppress(FileNotFoundError):
            if folder.stat().st_mtime * 1000 < board.now() - _NEW_LOCK_MS:
                disk.delete_folder(folder)

    live_tokens = {run.token for run in live_runs}
    for lock in board.folder.lock("_").parent.glob(_RUN_TOKEN_GLOB):
        is_old = lock.stat().st_mtime * 1000 < board.now() - _NEW_LOCK_MS
        if is_old and lock.name not in live_tokens and not locks.is_held(lock):
            lock.unlink(missing_ok=True)


def _remove_ended_conversations(board: Board) -> None:
    """Remove the built-in agent's conversations. A task that runs again then starts a new one."""
    for task_id in _ids_in(board.folder.conversations(0).parent):
        with suppress(TasukiError):
            if board.task(board.task(task_id).owner).status.ended:
                disk.delete_folder(board.folder.conversations(task_id))


def _ids_in(folder: Path) -> list[int]:
    """List the ids that the entries of a folder are named after. Links are left alone."""
    paths = [path for path in folder.glob("*") if path.name.isdecimal() and not path.is_symlink()]
    return sorted(int(path.name) for path in paths)
