"""Restoring an export."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from tasuki.board import Board, copies
from tasuki.domain.errors import NotFound
from tasuki.domain.tasks import Kind
from tasuki.exchange import jsonl


def is_export(first_line: str) -> bool:
    return first_line.lstrip().startswith("{") and f'"{copies.HEADER}"' in first_line[:40]


def restore(board: Board, lines: Iterable[str], *, dry_run: bool) -> int:
    amount = copies.restore(board, jsonl.records(lines), dry_run=dry_run)
    if board.shared and not dry_run:
        _bring_scratch_folders(board)
    return amount


def _bring_scratch_folders(board: Board) -> None:
    """For a board that has moved from this home to PostgreSQL. Worktrees are rebuilt from their saved files."""
    with Board(replace(board.folder, url=None), create=False) as old:
        for path in old.folder.workspace(0).parent.glob("[0-9]*"):
            with suppress(NotFound, ValueError):
                task = board.task(int(path.name))
                same = old.task(task.id).created_at == task.created_at
                if same and board.workspace(task.workspace).kind is Kind.SCRATCH and any(path.iterdir()):
                    shutil.copytree(path, board.folder.workspace(task.id), symlinks=True)
                    board.update_workspace(task.id, made=True, host=board.host)
