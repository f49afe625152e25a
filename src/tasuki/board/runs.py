"""A run while it is live: its lease, its progress and its verdict."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tasuki.board import caps, moves, placement
from tasuki.board.connection import Transaction
from tasuki.domain.errors import Invalid, Refused, RunEnded, unknown
from tasuki.domain.hosts import UNPLACED
from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import key
from tasuki.domain.runs import Ending, Entry, Run, Usage
from tasuki.domain.states import Ask, Cap, Outcome, Status
from tasuki.domain.tasks import Task
from tasuki.domain.text import one_line
from tasuki.domain.times import span
from tasuki.host import bells
from tasuki.store import questions, runs, tasks

_MOST_DENIALS = 50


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
    moves.move(tx, task, Status.RUNNING)
    return tx.actor


def live(tx: Transaction, run_id: int) -> Run:
    """Every write that names a run passes through here, so a late one lands nowhere."""
    runs.hold(tx.db, run_id)
    tx.actor = tx.run(run_id)
    if tx.actor.outcome:
        raise RunEnded(f"Run {run_id} of #{tx.actor.task} has ended ({tx.actor.outcome}). Nothing was changed.")
    return tx.actor


def acting(tx: Transaction, run_id: int) -> Run:
    """For what the agent or claimant asks, as opposed to its worker, which goes on while the run is being stopped."""
    run = live(tx, run_id)
    if run.stopping:
        raise RunEnded(f"Run {run_id} of #{run.task} is being stopped. Nothing was changed.")
    return run


def authenticate(tx: Transaction, token: str) -> Run:
    import hmac

    number, _, secret = token.strip().partition(".")
    run = runs.get(tx.db, int(number)) if number.isdecimal() and len(number) < 19 else None
    if not run or not hmac.compare_digest(run.token.encode(), os.fsencode(secret)):
        raise Refused("That token names no run on this board. Use the one that `tasuki claim` printed.")
    if not acting(tx, run.id).lease:
        raise RunEnded(f"Run {run.id} of #{run.task} has ended, and Tasuki is finishing it. Nothing was changed.")
    return run


def begin(tx: Transaction, run_id: int, pid: int) -> Run:
    """A worker takes over. Return the run as it was: with a `pid`, an earlier worker died in it."""
    run = live(tx, run_id)
    if run.host != UNPLACED and not tx.is_here(run.host):
        raise RunEnded(f"Run {run_id} of #{run.task} is with {run.host}.")
    placement.settle(tx, run)
    runs.update(tx.db, run.id, pid=pid)
    renew(tx, run.id)
    if run.host == UNPLACED:
        tx.event(run.task, "placed", host=tx.host)
    if run.pid:
        tx.event(run.task, "worker_replaced")
    return run


def renew(tx: Transaction, run_id: int) -> Run:
    run = live(tx, run_id)
    runs.update(tx.db, run.id, lease_until=tx.now + int((run.lease or tx.limits.lease) * 1000), doubted=False)
    return tx.run(run_id)


def relaunch(tx: Transaction, run_id: int) -> Run | None:
    """Count another worker for a run that has none, unless it has ended."""
    if (run := tx.run(run_id)).outcome:
        return None
    runs.update(tx.db, run.id, launches=run.launches + 1)
    return renew(tx, run_id)


@immutable
class Progress:
    """What a worker has to store since it last did."""

    entries: Sequence[Entry] = ()
    activity: str | None = None
    conversation: str | None = None
    usage: Usage | None = None  # the run's total so far
    denied: Sequence[str] = ()


def record(tx: Transaction, run_id: int, progress: Progress) -> list[int]:
    """Return the ids of the new entries."""
    run = live(tx, run_id)
    values: dict[str, Any] = {"activity": progress.activity or run.activity}
    values["conversation"] = progress.conversation or run.conversation
    if progress.denied:
        values["denied"] = tuple(dict.fromkeys([*run.denied, *progress.denied]))[:_MOST_DENIALS]
    if usage := progress.usage:
        values |= {"tokens": usage.tokens, "cost_usd": usage.cost_usd, "cost_estimated": usage.estimated}
        spent = (usage.cost_usd or 0) - (run.cost_usd or 0)
        if spent:
            runs.charge(tx.db, run.id, tx.now, spent)
        for cap in caps.MONEY:
            caps.use(tx, tx.task(run.task), cap, spent)
    runs.update(tx.db, run.id, **values)
    tx.channels.add(bells.WATCHER)
    return [runs.append(tx.db, run.id, tx.now, entry) for entry in progress.entries]


def cut_transcript(tx: Transaction, run_id: int, first: int, last: int, note: str) -> None:
    """Put a note in place of the entries from `first` to `last`."""
    live(tx, run_id)
    runs.rewrite_entry(tx.db, first, note)
    runs.drop_entries(tx.db, run_id, first + 1, last)


def update_workspace(tx: Transaction, /, owner: int, run: int | None = None, **changes: Any) -> None:
    if run:
        live(tx, run)
    tasks.update_workspace(tx.db, owner, **changes)


def note_tree(tx: Transaction, run_id: int, tree: str | None) -> None:
    runs.update(tx.db, live(tx, run_id).id, tree=tree)


def propose(tx: Transaction, run_id: int, verdict: Ending) -> None:
    """Record the agent's verdict. It takes effect when the worker has cleared up."""
    run = acting(tx, run_id)
    task = tx.task(run.task)
    if run.verdict:
        raise Refused(f"This run has already given its verdict ({run.verdict.outcome}). There is nothing more to do.")
    if verdict.outcome is Outcome.CHANGES_REQUESTED and not rework_target(tx, task, verdict.metadata.get("to")):
        raise Refused(f"#{task.id} reviews no earlier step, so there is nobody to send changes to.")
    if verdict.outcome is not Outcome.CAPPED:
        tx.limits.check_handoff(verdict.summary, verdict.metadata, verdict.report)
    runs.update(tx.db, run.id, verdict=verdict)
    tx.event(run.task, "verdict", outcome=verdict.outcome)
    tx.channels.add(bells.of_run(run.id))


def conclude(tx: Transaction, run_id: int, fallback: Ending) -> Ending:
    """Fix the verdict, once the agent is gone: its own, or else what the worker saw."""
    run = live(tx, run_id)
    if not run.verdict:
        runs.update(tx.db, run.id, verdict=fallback)
    return run.verdict or fallback


def rework_target(tx: Transaction, task: Task, named: str | None = None) -> str | None:
    """`named` is any earlier step that does work, or its profile."""
    if not task.step:
        return None
    workflow = tx.workflow(tx.task(task.owner))
    if not named:
        return workflow.rework_target(task.step)
    steps, workers = tx.steps(task.owner), workflow.workers_before(task.step)
    known = {key(steps[name].assignee or name): name for name in workers} | {key(name): name for name in workers}
    if key(named) not in known:
        raise Invalid(unknown("earlier step", named, workers))
    return known[key(named)]


def ask_slow(tx: Transaction, run_id: int, seconds: float) -> None:
    run = live(tx, run_id)
    task = tx.task(run.task)
    if not run.stopping and not questions.open_on(tx.db, task.id):
        latest = f" Latest: {one_line(run.activity)}" if run.activity else ""
        moves.ask(tx, task, Ask.SLOW, f"{task.step or 'It'} is still running after {span(seconds)}.{latest}")


def extend(tx: Transaction, task: Task) -> None:
    if run := runs.live_of(tx.db, task.id):
        runs.update(tx.db, run.id, extensions=run.extensions + 1)
        tx.channels.add(bells.of_run(run.id))


def stop(tx: Transaction, task: Task) -> None:
    """Have a task's live run stopped. It stays live, and so keeps any successor out, until its processes are gone."""
    if not (run := runs.live_of(tx.db, task.id)):
        return
    if run.lease or run.host == UNPLACED:  # a claimant's processes are out of reach; its token stops working
        close_run(tx, run, Ending(Outcome.CANCELLED))
    else:
        runs.update(tx.db, run.id, stopping=True)
        tx.channels.add(bells.of_run(run.id))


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
        error=ending.error,
        tree=tree,
        verdict=None,
        ended_at=tx.now,
    )
    tx.event(run.task, "run_ended", run.id, outcome=ending.outcome)
    # Subtasks start from the files that this run leaves, so they were held until now.
    if not (ending.held and ending.outcome is Outcome.DELEGATED):
        for part in moves.held_parts(tx, run.task):
            moves.release(tx, part)


def budget_left(tx: Transaction, task_id: int) -> tuple[Cap, float]:
    found = caps.tightest_budget(tx, tx.task(task_id))
    return found.cap, found.left
