"""Keeps files on a task, and reads them back."""

from pathlib import Path

from tasuki.board import Board
from tasuki.board.attachments import add_attachment
from tasuki.board.read.records import get_attachment_content, list_attachments
from tasuki.domain.errors import NotFound, Refused
from tasuki.domain.messages import unknown


def attach(board: Board, task_id: int, name: str, content: bytes) -> None:
    add_attachment(board, task_id, name, content)


def attach_file(board: Board, task_id: int, path: Path) -> None:
    """Attach a file of this machine under its own name."""
    from tasuki.agent_tools.handlers import read_attachment

    if path.resolve().parent.parent == board.folder.path.parent:
        raise Refused("task_changes.attach_board_file")
    attach(board, task_id, path.name, read_attachment(board, path))


def read(board: Board, task_id: int, name: str) -> bytes:
    """Return the content of the latest attachment with this name."""
    ids_by_name = {file.name: file.id for file in list_attachments(board, task_id)}
    if name not in ids_by_name:
        raise NotFound(unknown("attachment", name, ids_by_name))
    return get_attachment_content(board, ids_by_name[name])
