"""Opens a board with the user's settings, for a caller who is a person."""

import json
import os
from pathlib import Path

from tasuki.board import Board
from tasuki.config import settings
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.limits import CAPS, Limits
from tasuki.domain.messages import Text
from tasuki.host import process_tree
from tasuki.host.folders import BoardFolder


def open_board(folder: BoardFolder, *, create: bool) -> Board:
    board = Board(folder, settings.of_user(folder.home).limits, create=create)
    if board.shared:
        _share_changed_caps(board)
    return board


def open_board_to_cancel(folder: BoardFolder, *, create: bool) -> Board:
    """Open a board even if the settings are invalid, so that spending can always be stopped."""
    try:
        return open_board(folder, create=create)
    except Invalid:
        return Board(folder, create=False)


def require_person(folder: BoardFolder, what: Text) -> None:
    """Refuse `what` to a process that belongs to a run on any board of this home."""
    if _is_inside_run(folder):
        raise Refused("callers.only_for_people", what=what)


def _is_inside_run(folder: BoardFolder) -> bool:
    run_board = os.environ.get("TASUKI_INSIDE")
    if run_board and Path(run_board).parent == folder.path.parent:
        return True

    # An agent can clear its variables, but its processes still carry the mark of their run.
    mark = process_tree.own_mark()
    return bool(mark) and any(folder.home.glob(f"boards/*/locks/{mark}*"))


def _share_changed_caps(board: Board) -> None:
    """Apply to all hosts each cap that has changed in this host's settings, and no other.

    A host that is new to the board can set and lower caps, but not raise what another has set.
    """
    from tasuki.board.budgets import share_caps

    record = board.folder.path / "caps"
    is_new_host = not record.exists()
    record.mkdir(exist_ok=True)

    last_shared = dict(vars(Limits()))
    for path in record.glob("[!.]*"):  # The Finder leaves a .DS_Store.
        last_shared[path.name] = json.loads(path.read_text() or "null")
    current = {name: getattr(board.limits, name) for name in CAPS}
    changed = {name: value for name, value in current.items() if value != last_shared[name]}
    if not changed:
        return

    share_caps(board, changed, lower_only=is_new_host)
    for name, value in changed.items():
        (record / name).write_text(json.dumps(value))
