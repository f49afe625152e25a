"""Restoring an export."""

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from tasuki.board import Board, copies
from tasuki.domain.errors import NotFound
from tasuki.domain.tasks import Kind
from tasuki.exchange import jsonl
from tasuki.tools.workplace import Workplace


def is_export(first_line: str) -> bool:
    return bool(re.match(rf'\s*{{\s*"{copies.HEADER}"\s*:', first_line))


def restore(board: Board, lines: Iterable[str], *, dry_run: bool) -> int:
    amount = copies.restore(board, jsonl.records(lines), dry_run=dry_run)
    if board.shared and not dry_run:
        _bring_files(board)
    return amount


def _bring_files(board: Board) -> None:
    """For a board that has moved from this home to PostgreSQL. A worktree is saved, and rebuilt from that."""
    with Board(replace(board.folder, url=None), create=False) as old:
        for path in old.folder.workspace(0).parent.glob("[0-9]*"):
            with suppress(NotFound, ValueError):
                task, before = board.task(int(path.name)), Workplace(old, int(path.name))
                if before.task.created_at != task.created_at:
                    continue
                if before.save():
                    board.update_workspace(task.id, saved=before.record.saved, head=before.record.head)
                elif before.record.kind is Kind.SCRATCH and any(path.iterdir()):
                    shutil.copytree(path, board.folder.workspace(task.id), symlinks=True)
                    board.update_workspace(task.id, made=True, host=board.host)
