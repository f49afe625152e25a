"""Deals with runs whose lease has expired, because no heartbeat has renewed it."""

from tasuki.board.hosts import place_run
from tasuki.board.runs.by_hand import finish_outside_run, needs_worker
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.lifecycle import close_run
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.hosts import UNPLACED
from tasuki.domain.messages import Message
from tasuki.domain.runs import Ending, Run
from tasuki.domain.states import Outcome
from tasuki.store import runs


@writes
def check_leases(tx: Transaction) -> list[Run]:
    """End the runs of lost claimants and hosts, and return the lost runs of this host.

    The caller has to kill the processes of those before they can end. After the machine has slept
    every lease looks expired, so each run first gets half a lease more to send a heartbeat.
    """
    to_kill = []
    for run in runs.with_expired_lease(tx.db, tx.now):
        grace_seconds = (run.lease or tx.limits.lease) / 2
        runs.update(tx.db, run.id, doubted=True, lease_until=tx.now + int(grace_seconds * 1000))
        if not run.doubted:
            continue

        if run.lease:
            error = Message("runs.claim_expired", profile=run.profile)
            finish_outside_run(tx, run, Ending(Outcome.CRASHED, error=error))
        elif run.host == UNPLACED:
            _cancel_if_no_host_is_left(tx, run)
        elif tx.is_here(run.host):
            to_kill.append(run)
        elif not _is_left_to_its_host(tx, run):
            finish_run(tx, run.id, _ending_after_lost_host(tx, run))
    return to_kill


def _cancel_if_no_host_is_left(tx: Transaction, run: Run) -> None:
    if run.verdict or place_run(tx, run.id).hosts:
        return
    close_run(tx, run, Ending(Outcome.CANCELLED, error=Message("runs.no_node_left")))
    # In the queue, the task's waiting reason says what it needs.
    transitions.requeue(tx, tx.task(run.task))


def _is_left_to_its_host(tx: Transaction, run: Run) -> bool:
    """Tell whether the run's own host should deal with it.

    A dispatcher there can stop its processes and save its files. Work that a person or a claimant
    has handed in there waits even for a dispatcher that has yet to start.
    """
    handed_in = run.verdict is not None and run.verdict.outcome is not Outcome.CRASHED
    if handed_in and not run.pid and not run.stopping:
        return True
    return tx.runs_dispatcher(run.host)


def _ending_after_lost_host(tx: Transaction, run: Run) -> Ending:
    """Accept the run's verdict if nothing was left to do, and otherwise call it a crash.

    That is safe, because a worker that is still alive has stopped its agent by this time.
    """
    if run.verdict and not needs_worker(tx, tx.task(run.task), run.verdict):
        return run.verdict
    return Ending(Outcome.CRASHED, error=Message("runs.host_lost", host=run.host))
