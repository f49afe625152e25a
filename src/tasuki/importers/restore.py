"""Restores a board from an export."""

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tasuki.board import Board, backup
from tasuki.board.workspaces import update_workspace
from tasuki.domain.errors import NotFound
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.importers import jsonl
from tasuki.workspaces.workspace import Workspace


def is_export(first_line: str) -> bool:
    return bool(re.match(rf'\s*{{\s*"{backup.HEADER}"\s*:', first_line))


def restore(board: Board, lines: Iterable[str], *, dry_run: bool) -> int:
    """Restore the lines of an export, and return the number of tasks."""
    task_count = backup.restore(board, jsonl.records(lines), dry_run=dry_run)
    if board.shared and not dry_run:
        _copy_workspaces(board)
    return task_count


def _copy_workspaces(board: Board) -> None:
    """Bring the tasks' files along when a board moves from this home to PostgreSQL."""
    with Board(replace(board.folder, url=None), create=False) as local_board:
        workspaces_folder = local_board.folder.workspace(0).parent
        for path in workspaces_folder.glob("[0-9]*"):
            with suppress(NotFound, ValueError):  # The folder belongs to no restored task.
                _copy_workspace(local_board, board, path)


def _copy_workspace(local_board: Board, board: Board, path: Path) -> None:
    """Copy a scratch folder. Save a worktree in git instead, from where it is rebuilt later."""
    task = board.task(int(path.name))
    workspace = Workspace(local_board, task.id)
    if workspace.task.created_at != task.created_at:
        return  # The local board has a different task with this id.

    if workspace.save():
        update_workspace(board, task.id, saved=workspace.record.saved, head=workspace.record.head)
    elif workspace.record.kind is WorkspaceKind.SCRATCH and any(path.iterdir()):
        shutil.copytree(path, board.folder.workspace(task.id), symlinks=True)
        update_workspace(board, task.id, made=True, host=board.host)
