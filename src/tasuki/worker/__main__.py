"""Runs one worker: `python -m tasuki.worker HOME BOARD RUN LIMITS LOCK`.

The worker inherits the run's lock as the descriptor LOCK, and holds it by staying alive. With
`--fork SOCKET`, it gets the same things on that socket, and forks a worker each time.
"""

import gc
import json
import os
import sys
from pathlib import Path


def main(arguments: list[str]) -> None:
    # Most of a short run's time is imports, whose objects are not worth searching for garbage.
    gc.set_threshold(100_000)

    from tasuki.board import Board
    from tasuki.domain.errors import RunEnded, TasukiError
    from tasuki.domain.limits import Limits
    from tasuki.host import logs, preload
    from tasuki.host.folders import DATABASE, BoardFolder
    from tasuki.worker import forking
    from tasuki.worker.execution import STORAGE_TIMEOUT, execute_run

    if arguments[0] == "--fork":
        arguments = forking.serve(int(arguments[1]))
    preload.load_everything_soon()
    home, board_name, run_id, limits, lock = arguments

    folder = BoardFolder(Path(home), board_name, os.environ.get(DATABASE) or None)
    try:
        board = Board(folder, Limits(**json.loads(limits)), create=False, timeout=STORAGE_TIMEOUT)
        logs.write_to_files(board.folder)
        execute_run(board, int(run_id), int(lock))
    except RunEnded:
        pass
    except TasukiError as error:
        sys.exit(f"Worker of run {run_id}: {error}")
    finally:
        gc.freeze()


main(sys.argv[1:])
