"""What happens to a run that gives no sign of life."""

from tasuki.board.hosts import place_run
from tasuki.board.runs.by_hand import finish_outside_run, needs_worker
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.lifecycle import close_run
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.hosts import UNPLACED, Service
from tasuki.domain.runs import Ending, Run
from tasuki.domain.states import Outcome
from tasuki.store import runs


@writes
def check_leases(tx: Transaction) -> list[Run]:
    """End the runs of claimants and of hosts that are lost. Return those of this host, which must be killed first.

    After the machine has slept every lease looks lapsed, so each first gets half a lease more to show life.
    """
    left = []
    for run in runs.lapsed(tx.db, tx.now):
        runs.update(
            tx.db,
            run.id,
            doubted=True,
            lease_until=tx.now + int((run.lease or tx.limits.lease) * 500),
        )
        if not run.doubted:
            continue
        if run.lease:
            finish_outside_run(
                tx,
                run,
                Ending(
                    Outcome.CRASHED, error=f"{run.profile} sent no heartbeat, so its claim lapsed."
                ),
            )
        elif run.host == UNPLACED:
            if not run.verdict and not place_run(tx, run.id).hosts:
                close_run(
                    tx, run, Ending(Outcome.CANCELLED, error="No node is left that could take it.")
                )
                transitions.requeue(tx, tx.task(run.task))  # where it says what it lacks
        elif tx.is_here(run.host):
            left.append(run)
        elif not _is_tended(tx, run):
            finish_run(tx, run.id, _last_word(tx, run))
    return left


def _is_tended(tx: Transaction, run: Run) -> bool:
    """Its own host's dispatcher can end its processes and save its files. And work handed in there waits for one."""
    handed_in = (
        run.verdict
        and not run.pid
        and not run.stopping
        and run.verdict.outcome is not Outcome.CRASHED
    )
    return bool(handed_in) or any(
        host.name == run.host and host.service is not Service.RAY for host in tx.present
    )


def _last_word(tx: Transaction, run: Run) -> Ending:
    """By now its worker has stopped its agent, if it lives at all. A verdict counts if nothing was left to do."""
    if run.verdict and not needs_worker(tx, tx.task(run.task), run.verdict):
        return run.verdict
    return Ending(
        Outcome.CRASHED,
        error=f"Its host {run.host} was lost. What the run changed since the last save is lost too.",
    )
