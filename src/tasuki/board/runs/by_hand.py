"""Finishes runs that no worker did: a person's work, or a claimant's."""

from tasuki.board.runs.finish import WorkspaceFindings, finish_run
from tasuki.board.runs.lifecycle import new_token, open_run
from tasuki.board.runs.verdicts import record_verdict
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Refused
from tasuki.domain.hosts import UNPLACED
from tasuki.domain.profiles import PERSON
from tasuki.domain.runs import Ending, Run
from tasuki.domain.states import Outcome, Status
from tasuki.domain.tasks import Hold, Task
from tasuki.host import wakeups
from tasuki.store import links, runs


@writes
def submit_verdict(tx: Transaction, run_id: int, verdict: Ending) -> None:
    """A verdict from a claimant or a person."""
    record_verdict(tx, run_id, verdict)
    finish_outside_run(tx, tx.run(run_id), verdict)


def finish_outside_run(tx: Transaction, run: Run, verdict: Ending) -> None:
    """End a run that no worker of ours did. If there are checks to run or files to save, a worker does that first."""
    if needs_worker(tx, tx.task(run.task), verdict):
        runs.update(tx.db, run.id, lease=None, verdict=verdict)
        tx.channels.add(wakeups.DISPATCHER)
    else:
        finish_run(tx, run.id, verdict, WorkspaceFindings(tree=run.tree))


def needs_worker(tx: Transaction, task: Task, verdict: Ending) -> bool:
    config = task.config
    saves = tx.workspace(task.workspace).repo and not config.ask
    proves = verdict.outcome is Outcome.COMPLETED and (
        config.checks or task.rules.publishes or config.writes
    )
    return verdict.outcome is not Outcome.SKIPPED and bool(saves or proves)


def record_manual_run(
    tx: Transaction, task_id: int, verdict: Ending, tree: str | None = None
) -> None:
    """Record what a person did as a run."""
    task = tx.task(task_id)
    if task.status is not Status.READY and not task.status.stopped:
        advice = (
            "Only its own run, or the holder of its token, can end it."
            if task.status is Status.RUNNING
            else ""
        )
        raise Refused(
            f"#{task.id} is {task.status}, so it cannot be ended by hand now. {advice}".strip()
        )
    anywhere = {"host": UNPLACED} if tx.db.shared and needs_worker(tx, task, verdict) else {}
    submit_verdict(tx, open_run(tx, task, new_token(), PERSON, tree=tree, **anywhere).id, verdict)


@writes
def finish_by_hand(tx: Transaction, task_id: int, verdict: Ending) -> None:
    task = tx.task(task_id)
    if task.rules.built_in or task.rules.publishes:
        raise Refused(
            f"Tasuki itself decides when #{task.id} is done. `tasuki show {task.owner}` lists your choices."
        )
    if lacking := links.in_state(tx.db, task.id, links.OPEN, 1) or links.in_state(
        tx.db, task.id, Status.CANCELLED, 1
    ):
        raise Refused(
            f"#{task.id} comes after #{lacking[0]}, which is not done. `tasuki unlink` takes that away."
        )
    if task.hold is Hold.IMPORTED:
        transitions.release(tx, task)
    record_manual_run(tx, task_id, verdict)
