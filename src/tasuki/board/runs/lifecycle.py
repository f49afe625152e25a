"""Opens, renews, stops and closes the record of a run."""

import os
from dataclasses import replace
from typing import Any

from tasuki.board.hosts import move_run_here
from tasuki.board.runs.late_writes import require_live_run
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction, writes, writes_own_rows
from tasuki.domain.errors import Refused, RunEnded
from tasuki.domain.hosts import UNPLACED
from tasuki.domain.messages import as_message
from tasuki.domain.runs import Ending, Run
from tasuki.domain.states import Outcome, QuestionKind, Status
from tasuki.domain.tasks import Hold, Task
from tasuki.domain.text import one_line
from tasuki.domain.times import span
from tasuki.host import wakeups
from tasuki.store import questions, runs, tasks


def new_token() -> str:
    return os.urandom(20).hex()


def open_run(tx: Transaction, task: Task, token: str, profile: str, **values: Any) -> Run:
    if runs.live_of(tx.db, task.id):
        raise Refused(f"The last run of #{task.id} is still being stopped. Try again in a moment.")
    values.setdefault("host", tx.host or os.uname().nodename)
    taken = {run.slot for run in runs.live(tx.db)}
    run = runs.insert(
        tx.db,
        task=task.id,
        profile=profile,
        tenant=task.tenant or "",
        token=token,
        slot=min(set(range(len(taken) + 1)) - taken),
        lease_until=tx.now + int((values.get("lease") or tx.limits.lease) * 1000),
        started_at=tx.now,
        **values,
    )
    tx.actor = tx.run(run)
    tx.event(task.id, "run_started", profile=profile)
    transitions.move(tx, task, Status.RUNNING)
    return tx.actor


@writes
def begin_run(tx: Transaction, run_id: int, pid: int) -> Run:
    """A worker takes over. Return the run as it was: with a `pid`, an earlier worker died in it."""
    run = require_live_run(tx, run_id)
    if run.host != UNPLACED and not tx.is_here(run.host):
        raise RunEnded(f"Run {run_id} of #{run.task} is with {run.host}.")
    move_run_here(tx, run)
    runs.update(tx.db, run.id, pid=pid)
    renew_lease(tx, run.id)
    if run.host == UNPLACED:
        tx.event(run.task, "placed", host=tx.host)
    if run.pid:
        tx.event(run.task, "worker_replaced")
    return run


@writes_own_rows
def renew_lease(tx: Transaction, run_id: int) -> Run:
    run = require_live_run(tx, run_id)
    runs.update(
        tx.db,
        run.id,
        lease_until=tx.now + int((run.lease or tx.limits.lease) * 1000),
        doubted=False,
    )
    return tx.run(run_id)


@writes
def relaunch_run(tx: Transaction, run_id: int) -> Run | None:
    """Count another worker for a run that has none, unless it has ended."""
    if (run := tx.run(run_id)).outcome:
        return None
    runs.update(tx.db, run.id, launches=run.launches + 1)
    return renew_lease(tx, run_id)


@writes
def ask_slow(tx: Transaction, run_id: int, seconds: float) -> None:
    run = require_live_run(tx, run_id)
    task = tx.task(run.task)
    if not run.stopping and not questions.open_on(tx.db, task.id):
        latest = f" Latest: {one_line(run.activity)}" if run.activity else ""
        transitions.ask(
            tx,
            task,
            QuestionKind.SLOW,
            f"{task.step or 'It'} is still running after {span(seconds)}.{latest}",
        )


def extend_run(tx: Transaction, task: Task) -> None:
    if run := runs.live_of(tx.db, task.id):
        runs.update(tx.db, run.id, extensions=run.extensions + 1)
        tx.channels.add(wakeups.of_run(run.id))


def stop_run(tx: Transaction, task: Task) -> None:
    """Have a task's live run stopped. It stays live, and so keeps any successor out, until its processes are gone."""
    if not (run := runs.live_of(tx.db, task.id)):
        return
    if (
        run.lease or run.host == UNPLACED
    ):  # a claimant's processes are out of reach; its token stops working
        close_run(tx, run, Ending(Outcome.CANCELLED))
    else:
        runs.update(tx.db, run.id, stopping=True)
        tx.channels.add(wakeups.of_run(run.id))


def close_run(tx: Transaction, run: Run, ending: Ending, tree: str | None = None) -> None:
    if run.stopping:
        ending = replace(ending, outcome=Outcome.CANCELLED, error=None)
    runs.update(
        tx.db,
        run.id,
        outcome=ending.outcome,
        summary=ending.summary,
        metadata=ending.metadata,
        report=ending.report,
        facts=ending.facts,
        error=None if ending.error is None else str(ending.error),
        error_message=as_message(ending.error) if ending.error else None,
        tree=tree,
        verdict=None,
        ended_at=tx.now,
    )
    tx.event(run.task, "run_ended", run.id, outcome=ending.outcome)
    # Subtasks start from the files that this run leaves, so they were held until now.
    needs_approval = ending.needs_approval and ending.outcome is Outcome.DELEGATED
    for part in transitions.held_parts(tx, run.task):
        if needs_approval:
            tasks.update(tx.db, part.id, hold=Hold.PROPOSED)
        else:
            transitions.release(tx, part)
