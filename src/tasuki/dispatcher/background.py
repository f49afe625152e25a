"""The dispatcher that a waiting command starts for itself. It exits when there is nothing to do."""

import os

from tasuki.board import Board
from tasuki.board.read.records import passed_variables, profiles_with_servers
from tasuki.board.runs.outlook import Outlook, get_outlook
from tasuki.dispatcher.launchers import Local
from tasuki.domain.hosts import Host, Service
from tasuki.host import environment, locks, processes, wakeups

_LOCK = "background"  # Only one background dispatcher runs on a board.


def is_running(board: Board) -> bool:
    """Say whether any dispatcher runs on this host."""
    return wakeups.has_listener(board.folder.wakeups, wakeups.DISPATCHER)


def ensure(board: Board) -> bool:
    """Start one if there is work and nobody to do it. Return whether one was started."""
    if "TASUKI_RUN" in os.environ or is_running(board) or not _has_work(board):
        return False
    lock = locks.take_if_free(board.folder.lock(_LOCK))
    if lock is None:
        return False

    argv = [*processes.TASUKI, "dispatch", f"--background={lock}"]
    processes.reap()
    processes.detach(argv, _environment(board), board.folder.error_log, keep=[lock])
    os.close(lock)
    return True


def work(board: Board, lock: int | None, jobs: int) -> None:
    """Dispatch until there is nothing to do.

    A command that adds work while this is exiting still finds it there, and starts no other. So
    it looks at the board once more after it has given up its lock.
    """
    from tasuki.dispatcher.loop import dispatching

    while lock is not None:
        with dispatching(board, jobs, Local(board, Service.BACKGROUND)) as dispatcher:
            dispatcher.work(_is_needed)
        os.close(lock)
        if not _has_work(board):
            return
        lock = locks.take_if_free(board.folder.lock(_LOCK))


def _environment(board: Board) -> dict[str, str]:
    """Pass on only what some run could need, because this outlives the caller's shell."""
    from tasuki import runners
    from tasuki.config import mcp_variables, models
    from tasuki.host import logs

    allowed = [
        *environment.BASICS,
        *environment.PUBLISHING,
        *runners.possible_variables(os.environ),
        *models.key_variables(board.folder.home),
        *passed_variables(board),
        *mcp_variables.possible_variables(board.folder.home, profiles_with_servers(board)),
        logs.VERBOSE,
    ]
    env = environment.only(os.environ, allowed)
    return env | environment.database_variables(os.environ) | board.folder.variables


def _has_work(board: Board) -> bool:
    hosts: list[Host] = []
    if board.shared:
        hosts = Local(board, Service.BACKGROUND).hosts()
    return _is_needed(get_outlook(board, hosts))


def _is_needed(outlook: Outlook) -> bool:
    """A run that waits for a permission is not busy, but it goes on with the answer."""
    return outlook.busy or bool(outlook.live) or outlook.follows
