"""Refuses writes from a run that has ended or is being stopped."""

import os

from tasuki.board.transaction import Transaction, reads
from tasuki.domain.errors import Refused, RunEnded
from tasuki.domain.runs import Run
from tasuki.store import runs


def require_live_run(tx: Transaction, run_id: int) -> Run:
    """Every write that names a run passes through here, so a late one lands nowhere."""
    runs.hold(tx.db, run_id)
    tx.actor = tx.run(run_id)
    if tx.actor.outcome:
        raise RunEnded(
            f"Run {run_id} of #{tx.actor.task} has ended ({tx.actor.outcome}). Nothing was changed."
        )
    return tx.actor


def require_active_run(tx: Transaction, run_id: int) -> Run:
    """For what the agent or claimant asks, as opposed to its worker, which goes on while the run is being stopped."""
    run = require_live_run(tx, run_id)
    if run.stopping:
        raise RunEnded(f"Run {run_id} of #{run.task} is being stopped. Nothing was changed.")
    return run


@reads
def authenticate(tx: Transaction, token: str) -> Run:
    import hmac

    number, _, secret = token.strip().partition(".")
    run = runs.get(tx.db, int(number)) if number.isdecimal() and len(number) < 19 else None
    if not run or not hmac.compare_digest(run.token.encode(), os.fsencode(secret)):
        raise Refused(
            "That token names no run on this board. Use the one that `tasuki claim` printed."
        )
    if not require_active_run(tx, run.id).lease:
        raise RunEnded(
            f"Run {run.id} of #{run.task} has ended, and Tasuki is finishing it. Nothing was changed."
        )
    return run
