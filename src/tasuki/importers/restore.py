"""Restoring an export."""

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from tasuki.board import Board, backup
from tasuki.board.workspaces import update_workspace
from tasuki.domain.errors import NotFound
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.importers import jsonl
from tasuki.workspaces.workspace import Workspace


def is_export(first_line: str) -> bool:
    return bool(re.match(rf'\s*{{\s*"{backup.HEADER}"\s*:', first_line))


def restore(board: Board, lines: Iterable[str], *, dry_run: bool) -> int:
    amount = backup.restore(board, jsonl.records(lines), dry_run=dry_run)
    if board.shared and not dry_run:
        _bring_files(board)
    return amount


def _bring_files(board: Board) -> None:
    """For a board that has moved from this home to PostgreSQL. A worktree is saved, and rebuilt from that."""
    with Board(replace(board.folder, url=None), create=False) as old:
        for path in old.folder.workspace(0).parent.glob("[0-9]*"):
            with suppress(NotFound, ValueError):
                task, before = board.task(int(path.name)), Workspace(old, int(path.name))
                if before.task.created_at != task.created_at:
                    continue
                if before.save():
                    update_workspace(
                        board, task.id, saved=before.record.saved, head=before.record.head
                    )
                elif before.record.kind is WorkspaceKind.SCRATCH and any(path.iterdir()):
                    shutil.copytree(path, board.folder.workspace(task.id), symlinks=True)
                    update_workspace(board, task.id, made=True, host=board.host)
