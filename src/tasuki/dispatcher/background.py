"""The dispatcher that waiting commands start for themselves. It leaves when there is nothing to do."""

import os

from tasuki import runners
from tasuki.board import Board
from tasuki.board.read.records import passed_variables
from tasuki.board.runs.outlook import Outlook, get_outlook
from tasuki.dispatcher.launchers import Local
from tasuki.dispatcher.loop import dispatching
from tasuki.domain.hosts import Service
from tasuki.host import environment, locks, processes, wakeups

_ONLY_ONE = "background"


def is_running(board: Board) -> bool:
    return wakeups.has_listener(board.folder.wakeups, wakeups.DISPATCHER)


def ensure(board: Board) -> bool:
    """Start one if there is work and nobody to do it. Return whether one was started."""
    folder = board.folder
    if "TASUKI_RUN" in os.environ or is_running(board) or not _is_wanted(board):
        return False
    if (lock := locks.take_if_free(folder.lock(_ONLY_ONE))) is None:
        return False
    logins = runners.possible_variables(os.environ)
    allowed = [*environment.BASICS, *environment.PUBLISHING, *logins, *passed_variables(board)]
    env = (
        environment.only(os.environ, allowed)
        | environment.of_database(os.environ)
        | folder.variables
    )
    processes.reap()
    processes.detach(
        [*processes.TASUKI, "dispatch", f"--background={lock}"], env, folder.log, keep=[lock]
    )
    os.close(lock)
    return True


def work(board: Board, lock: int | None, jobs: int) -> None:
    """Work that arrives as it leaves found it still there and started no other, so it looks once more afterwards."""
    while lock is not None:
        with dispatching(board, jobs, Local(board, Service.BACKGROUND)) as dispatcher:
            dispatcher.work(_needed)
        os.close(lock)
        lock = locks.take_if_free(board.folder.lock(_ONLY_ONE)) if _is_wanted(board) else None


def _is_wanted(board: Board) -> bool:
    return _needed(
        get_outlook(board, Local(board, Service.BACKGROUND).hosts() if board.shared else ())
    )


def _needed(outlook: Outlook) -> bool:
    """Also by a run that waits for a permission: it goes on with the answer."""
    return outlook.busy or bool(outlook.live)
