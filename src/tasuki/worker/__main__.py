"""python -m tasuki.worker HOME BOARD RUN. It inherits the run's lock, and holds it by staying alive."""

import sys
from pathlib import Path

from tasuki.board import Board
from tasuki.config import settings
from tasuki.domain.errors import Invalid, RunEnded, TasukiError
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.host import tree
from tasuki.host.folders import BoardFolder
from tasuki.worker.lifecycle import see_through


def main(home: str, name: str, run_id: str) -> None:
    folder = BoardFolder(Path(home), name)
    board = Board(folder, create=False)
    try:
        board.limits = settings.of_user(folder.home).limits
    except Invalid as error:  # the default limits could be higher than the user's
        tree.end(board.run(int(run_id)).token)
        board.end(int(run_id), Ending(Outcome.FAILED, error=str(error)))
    else:
        see_through(board, int(run_id))


try:
    main(*sys.argv[1:])
except RunEnded:
    pass
except TasukiError as error:
    sys.exit(f"Worker of run {sys.argv[3]}: {error}")
