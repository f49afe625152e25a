"""Opening a board with the user's settings."""

import json

from tasuki.board import Board
from tasuki.config import settings
from tasuki.domain.limits import CAPS, Limits
from tasuki.host.folders import BoardFolder


def open_board(folder: BoardFolder, *, create: bool) -> Board:
    board = Board(folder, settings.of_user(folder.home).limits, create=create)
    if board.shared:
        _share_caps(board)
    return board


def _share_caps(board: Board) -> None:
    """A cap that has changed in this host's settings changes for all hosts. One that it leaves alone does not."""
    record = board.folder.path / "caps"
    record.mkdir(exist_ok=True)
    known = vars(Limits()) | {path.name: json.loads(path.read_text() or "null") for path in record.iterdir()}
    if changed := {name: value for name in CAPS if (value := getattr(board.limits, name)) != known[name]}:
        board.share_caps(changed)
        for name, value in changed.items():
            (record / name).write_text(json.dumps(value))
