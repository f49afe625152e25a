"""Waits for cancelled runs to stop, so that "cancelled" is true when a person reads it."""

import time

from tasuki.board import Board
from tasuki.board.read.records import list_live_runs
from tasuki.domain.messages import Message
from tasuki.domain.runs import Run
from tasuki.host import locks, process_tree

_TIMEOUT_SECONDS = 15
_POLL_SECONDS = 0.02


def wait_for_stopping_runs(board: Board) -> list[Message]:
    """Wait for every run that has been told to stop. Return a notice for each that is left."""
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    notices = []
    for run in list_live_runs(board):
        if run.stopping and not _wait_for_run(board, run, deadline):
            notices.append(Message("task_changes.still_stopping", run=run.id, id=run.task))
    return notices


def _wait_for_run(board: Board, run: Run, deadline: float) -> bool:
    """Return whether the run has stopped."""
    while not board.run(run.id).outcome:
        if board.is_here(run.host) and not locks.is_held(board.folder.lock(run.token)):
            _stop_without_worker(board, run)
            return True
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True


def _stop_without_worker(board: Board, run: Run) -> None:
    """End the agent of a worker that has died, since no dispatcher may be running to do it.

    The worker may have died while it updated the user's checkout, so that is repaired too.
    """
    from tasuki.workspaces import replace_files
    from tasuki.workspaces.workspace import Workspace

    process_tree.end(run.token, board.folder.run(run.id))
    replace_files.recover_checkout(Workspace(board, run.task))
