"""Frees the disk space of ended tasks, wherever that loses nothing."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from tasuki.board import Board
from tasuki.board.read.records import get_report, get_timeline, list_live_runs
from tasuki.board.read.workspaces import live_runs_in
from tasuki.domain.errors import Refused, TasukiError
from tasuki.domain.immutable import immutable
from tasuki.domain.text import one_line, some
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.git import commits, task_branches, tool_caches, worktrees
from tasuki.host import disk, locks, process_tree
from tasuki.workspaces import replace_files
from tasuki.workspaces.workspace import Workspace

_NEW_LOCK_MS = 3_600_000  # a dispatcher may be about to claim with it


@immutable
class Swept:
    task: int
    path: str
    kept: str | None  # why


@immutable
class Options:
    uncommitted: bool = False  # A worktree also goes if its work is only saved under refs/tasuki/.
    dry_run: bool = False
    discard: Collection[int] = ()  # These workspaces go whatever they hold.


def sweep(board: Board, options: Options) -> Iterator[Swept]:
    from tasuki.workspaces import compaction

    for owner in options.discard:
        if board.task(owner).workspace != owner or not board.task(owner).status.ended:
            raise Refused(
                f"#{owner} is not an ended task with a workspace of its own. Nothing was removed."
            )
    yield from sweep_workspaces(board, _numbered(board.folder.workspace(0).parent), options)
    if options.dry_run:
        return
    _sweep_leftovers(board)
    for owner, problem in compaction.compact_ended(board, options.uncommitted, options.discard):
        yield Swept(owner, Workspace(board, owner).ref, problem)


def sweep_workspaces(board: Board, owners: list[int], options: Options) -> Iterator[Swept]:
    occupied = [Path(folder) for folder in process_tree.working_folders()]
    for owner in owners:
        path, kept = board.folder.workspace(owner), None
        try:
            workspace = Workspace(board, owner)
            with workspace.locked():
                if (
                    not path.exists()
                    or not board.task(owner).status.ended
                    or live_runs_in(board, owner)
                ):
                    continue
                if any(folder.is_relative_to(path) for folder in occupied):
                    kept = "a process is working in it"
                elif owner not in options.discard:
                    kept = _precious(workspace, options.uncommitted)
                if not kept and not options.dry_run:
                    _remove(workspace)
        except (TasukiError, OSError) as error:
            kept = one_line(str(error))
        yield Swept(owner, str(path), kept)


def _precious(workspace: Workspace, uncommitted: bool) -> str | None:
    """Say what would be lost with the folder."""
    record, git = workspace.record, workspace.git
    if record.kind is WorkspaceKind.WORKTREE and not record.made and not workspace.board.shared:
        return None  # It was never fully built, so no run has worked in it.
    if record.kind is not WorkspaceKind.WORKTREE or not (workspace.path / ".git").exists():
        names = sorted(entry.name for entry in workspace.path.iterdir())
        return f"its files are nowhere else: {some(names, 3)}" if names else None
    if workspace.in_git:
        replace_files.recover(workspace)
    files = workspace.files()
    if not workspace.in_git and files != record.tree:
        return f"the work went on on {record.host}, and this copy differs from its result"
    if unsaved := _unsaved_files(workspace):
        return f"git does not hold {some(unsaved, 3)}"
    if commits.inner_changes(git) or b" 160000 " in workspace.changes("--raw"):
        return "a submodule in it has changed"
    landed = record.landed and git.commit_at(record.landed) and files == git.tree_of(record.landed)
    is_delivered = landed or workspace.task.config.landing or files == git.tree_of("HEAD")
    if not is_delivered and not uncommitted:
        return "its work is not committed (--uncommitted removes it; `tasuki diff` still shows it)"
    return None


def _unsaved_files(workspace: Workspace) -> list[str]:
    """List the files that somebody wrote and that a save does not take."""
    unsaved = workspace.unsaved_work(also_left_out=True)
    for name in workspace.record.copied:
        copy, original = workspace.path / name, workspace.repo.folder / name
        if copy.is_file() and not (
            original.is_file() and copy.read_bytes() == original.read_bytes()
        ):
            unsaved.append(name)
    board = workspace.board
    runs = [run for _, own in get_timeline(board, workspace.record.id) for run in own]
    reports = {(get_report(board, run.id) or run.summary).strip() for run in runs} | {"*"}
    tracked = set(workspace.git.paths("ls-files", "-z", tool_caches.NOTES))
    for note in (workspace.path / tool_caches.NOTES).rglob("*"):
        name = str(note.relative_to(workspace.path))
        if (
            note.is_file()
            and name not in tracked
            and note.read_text("utf-8", errors="replace").strip() not in reports
        ):
            unsaved.append(name)
    return unsaved


def _remove(workspace: Workspace) -> None:
    """Move the folder away in one step. If it were deleted in place, what a crash left would be saved as the work."""
    workspace.save()
    trash = workspace.board.folder.trash
    trash.mkdir(exist_ok=True)
    moved = trash / f"{workspace.record.id}-{os.urandom(4).hex()}"
    workspace.path.rename(moved)
    disk.sync([moved])
    _finish_removal(workspace, moved)


def _finish_removal(workspace: Workspace, moved: Path) -> None:
    record, repo = workspace.record, workspace.repo
    was_rebuilt = workspace.path.exists()
    if record.kind is WorkspaceKind.WORKTREE and not was_rebuilt and repo.folder.is_dir():
        worktrees.unregister(repo, workspace.path)
        if record.branch and _branch_holds_nothing(workspace):
            task_branches.release(
                repo, workspace.board.uid, record.id, record.branch, record.head or ""
            )
    if not was_rebuilt:
        shutil.rmtree(workspace.board.folder.notes_on(record.id), ignore_errors=True)
    _delete(moved)


def _branch_holds_nothing(workspace: Workspace) -> bool:
    record = workspace.record
    if workspace.task.config.landing:
        return True
    if not record.landed_as or not record.head:
        return False
    return record.head == record.start or workspace.repo.contains(record.landed_as, record.head)


def _delete(folder: Path) -> None:
    """Some tools, such as Go, leave folders that are read-only."""
    shutil.rmtree(folder, ignore_errors=True)
    for place, _, _ in os.walk(folder):
        with suppress(OSError):
            Path(place).chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _sweep_leftovers(board: Board) -> None:
    """Remove what killed workers, dispatchers and clean-ups left."""
    for moved in sorted(board.folder.trash.glob("[0-9]*-*")):
        with suppress(TasukiError):  # The next clean-up tries again.
            workspace = Workspace(board, int(moved.name.partition("-")[0]))
            with workspace.locked():
                _finish_removal(workspace, moved)
    folders = _numbered(board.folder.run(0).parent)
    live = list_live_runs(board)
    for run in set(folders) - {run.id for run in live}:
        shutil.rmtree(board.folder.run(run), ignore_errors=True)
    for lock in board.folder.lock("_").parent.glob("[0-9a-f]" * 40):
        old = lock.stat().st_mtime * 1000 < board.now() - _NEW_LOCK_MS
        if old and lock.name not in {run.token for run in live} and not locks.is_held(lock):
            lock.unlink(missing_ok=True)


def _numbered(folder: Path) -> list[int]:
    return sorted(
        int(path.name)
        for path in folder.glob("*")
        if path.name.isdecimal() and not path.is_symlink()
    )
