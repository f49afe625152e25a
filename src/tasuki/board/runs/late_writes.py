"""Refuses writes from a run that has ended or is being stopped."""

import os

from tasuki.board.transaction import Transaction, reads
from tasuki.domain.errors import Refused, RunEnded
from tasuki.domain.runs import Run
from tasuki.store import runs

_MAX_ID_DIGITS = 18  # A longer number may not fit into a column.


def require_live_run(tx: Transaction, run_id: int) -> Run:
    """Make a run the actor of the transaction, unless it has ended.

    Every write that names a run passes through here, so a late one changes nothing.
    """
    runs.lock(tx.db, run_id)
    tx.actor = tx.run(run_id)
    if tx.actor.outcome:
        raise RunEnded("runs.already_ended", run=run_id, id=tx.actor.task, outcome=tx.actor.outcome)
    return tx.actor


def require_active_run(tx: Transaction, run_id: int) -> Run:
    """Refuse also a run that is being stopped.

    This is for the requests of an agent or a claimant. A worker still writes while it stops a run.
    """
    run = require_live_run(tx, run_id)
    if run.stopping:
        raise RunEnded("runs.being_stopped", run=run_id, id=run.task)
    return run


@reads
def authenticate(tx: Transaction, token: str) -> Run:
    """Return the run that a claimant's token stands for. A token has the form `RUN.SECRET`."""
    import hmac

    run_id, _, secret = token.strip().partition(".")
    run = None
    if run_id.isdecimal() and len(run_id) <= _MAX_ID_DIGITS:
        run = runs.get(tx.db, int(run_id))
    if not run or not hmac.compare_digest(run.token.encode(), os.fsencode(secret)):
        raise Refused("runs.unknown_token")

    if not require_active_run(tx, run.id).lease:
        raise RunEnded("runs.being_finished", run=run.id, id=run.task)
    return run
