"""Opening a board with the user's settings, and following it."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tasuki.board import Board
from tasuki.board.budgets import share_caps
from tasuki.board.read.serializers import list_events
from tasuki.config import settings
from tasuki.domain.errors import Refused
from tasuki.domain.limits import CAPS, Limits
from tasuki.host import process_tree, wakeups
from tasuki.host.folders import BoardFolder


def open_board(folder: BoardFolder, *, create: bool) -> Board:
    board = Board(folder, settings.of_user(folder.home).limits, create=create)
    if board.shared:
        _share_caps(board)
    return board


def _share_caps(board: Board) -> None:
    """A cap that has changed in this host's settings changes for all hosts. One that it leaves alone does not.

    A host that is new to the board can set and lower caps, but not raise what another has set.
    """
    record = board.folder.path / "caps"
    new = not record.exists()
    record.mkdir(exist_ok=True)
    known = vars(Limits()) | {
        path.name: json.loads(path.read_text() or "null") for path in record.iterdir()
    }
    if changed := {
        name: value for name in CAPS if (value := getattr(board.limits, name)) != known[name]
    }:
        share_caps(board, changed, lower_only=new)
        for name, value in changed.items():
            (record / name).write_text(json.dumps(value))


def require_person(folder: BoardFolder, what: str) -> None:
    """A run's processes are known by their mark, also where an agent has cleared their variables."""
    inside, mark = os.environ.get("TASUKI_INSIDE"), process_tree.own_mark()
    if (inside and Path(inside).parent == folder.path.parent) or (
        mark and any(folder.home.glob(f"boards/*/locks/{mark}*"))
    ):
        raise Refused(f"A run may not use {what}: that is for people.")


def events(
    board: Board, task: int | None, cursor: int, *, follow: bool
) -> Iterator[dict[str, Any]]:
    for _ in wake_ups(board, follow, 2):
        while page := list_events(board, task, cursor):
            yield from page
            cursor = page[-1]["id"]


def wake_ups(board: Board, follow: bool, poll: float) -> Iterator[None]:
    """At once; and to `follow`, at every change."""
    if not follow or not board.exists:
        yield
        return
    with board.listen(wakeups.WATCHER) as listener:
        while True:
            yield
            listener.wait(poll)
