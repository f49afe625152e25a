"""Runs one worker: `python -m tasuki.worker HOME BOARD RUN LIMITS LOCK`.

The worker inherits the run's lock as the descriptor LOCK, and holds it by staying alive. With
`--standby SOCKET`, it first loads its code, and then waits for the same things on that socket.
"""

import gc
import json
import os
import socket
import sys
from pathlib import Path

_LONGEST_ARGUMENTS = 1 << 16


def main(arguments: list[str]) -> None:
    # Most of a short run's time is imports, whose objects are not worth searching for garbage.
    gc.set_threshold(100_000)

    from tasuki.board import Board
    from tasuki.domain.errors import RunEnded, TasukiError
    from tasuki.domain.limits import Limits
    from tasuki.host import logs, preload
    from tasuki.host.folders import DATABASE, BoardFolder
    from tasuki.worker.execution import STORAGE_TIMEOUT, execute_run

    preload.load_everything_soon()
    if arguments[0] == "--standby":
        arguments = _wait_for_a_run(int(arguments[1]))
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


def _wait_for_a_run(descriptor: int) -> list[str]:
    """Return the arguments that the dispatcher sends, or exit if it has no run to give."""
    import tasuki.worker.kinds.work  # noqa: F401  # Most runs need it.

    with socket.socket(fileno=descriptor) as connection:
        data, locks, _, _ = socket.recv_fds(connection, _LONGEST_ARGUMENTS, maxfds=1)
    if not locks:
        sys.exit()
    return [*json.loads(data), str(locks[0])]


main(sys.argv[1:])
