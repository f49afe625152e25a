"""Lets a worker that Tasuki did not start, or a person, take a task and hand in its result."""

from tasuki.board import Board
from tasuki.board.runs.by_hand import finish_by_hand, submit_verdict
from tasuki.board.runs.claims import claim_task
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.late_writes import authenticate
from tasuki.board.runs.leases import check_leases
from tasuki.board.runs.lifecycle import renew_lease
from tasuki.domain.errors import Refused, TasukiError
from tasuki.domain.runs import Ending, Run
from tasuki.domain.states import Outcome


def claim(board: Board, profile_name: str, task_id: int | None, lease: float | None) -> Run:
    """Start a run and prepare its workspace. Without a task, take the next one that is ready."""
    check_leases(board)  # With this, claimants need no dispatcher to take over from each other.
    run = claim_task(board, profile_name, task_id, lease)
    _prepare_workspace(board, run)
    return renew_lease(board, run.id)  # The preparation may have used up much of the lease.


def heartbeat(board: Board, token: str) -> Run:
    """Renew the lease of the run that a token names."""
    return renew_lease(board, authenticate(board, token).id)


def hand_in(board: Board, token: str, task_id: int | None, verdict: Ending) -> int:
    """Give the verdict of the run that a token names, and return its task."""
    run = authenticate(board, token)
    if task_id not in (None, run.task):
        raise Refused("claims.token_of_other_task", token_task=run.task, id=task_id)
    submit_verdict(board, run.id, verdict)
    return run.task


def hand_in_unclaimed(board: Board, task_id: int, verdict: Ending) -> None:
    """Give a person's verdict on a task that they have not claimed."""
    finish_by_hand(board, task_id, verdict)


def _prepare_workspace(board: Board, run: Run) -> None:
    """If this fails, the run is ended, because nobody will ever get its token."""
    from tasuki.workspaces import merge
    from tasuki.workspaces.workspace import Workspace

    try:
        merge.prepare_for_run(Workspace(board, run.task))
    except merge.Conflict as conflict:
        finish_run(board, run.id, conflict.ending)
        raise
    except TasukiError as error:
        finish_run(board, run.id, Ending(Outcome.FAILED, error=error.message))
        raise
    except OSError as error:
        finish_run(board, run.id, Ending(Outcome.FAILED, error=str(error)))
        raise
