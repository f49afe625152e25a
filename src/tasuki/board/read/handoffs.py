"""Finds the results that tasks have handed off."""

from tasuki.board.read.records import get_timeline
from tasuki.board.transaction import Transaction, reads
from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import PERSON
from tasuki.domain.runs import Run
from tasuki.domain.states import Outcome, Status
from tasuki.domain.tasks import Task
from tasuki.store import links, runs


@immutable
class Handoff:
    task: Task
    run: Run
    report: str


@reads
def handoffs_of(tx: Transaction, task_id: int) -> list[Handoff]:
    """The result of a task that is done: its last run and, where that was a person's, the work that came before."""
    task = tx.task(task_id)
    if task.workflow:
        done = [step for step in tx.steps(task.id).values() if step.status is Status.DONE]
        return [handoff for step in done for handoff in handoffs_of(tx, step.id)]
    ended = [run for run in runs.of_task(tx.db, task.id) if run.outcome]
    if task.config.fan_out and task.status is Status.DONE:
        parts = links.in_state(tx.db, task.id, Status.DONE)
        own = [Handoff(task, run, "") for run in ended if run.outcome is Outcome.DELEGATED][-1:]
        if joined := [
            handoff
            for part in parts
            if tx.task(part).part_of == task.id
            for handoff in handoffs_of(tx, part)
        ]:
            return [*own, *joined]
    chosen = ended[-1:]
    if chosen and chosen[0].profile == PERSON:
        earlier = [
            run
            for run in ended
            if run.profile != PERSON and run.summary and run.summary != chosen[0].summary
        ]
        chosen = [*earlier[-1:], *chosen]
    return [Handoff(task, run, runs.report(tx.db, run.id)) for run in chosen]


@reads
def latest_handoffs(tx: Transaction, task_id: int) -> list[Handoff]:
    """What a task, or each of its steps, last said, whether or not it is done."""
    found = []
    for part, own in get_timeline(tx, task_id):
        said = [run for run in own if run.outcome and run.summary]
        if run := next(
            (run for run in reversed(said) if run.profile != PERSON), said[-1] if said else None
        ):
            found.append(Handoff(part, run, runs.report(tx.db, run.id)))
    return found


@reads
def has_delegated(tx: Transaction, task_id: int) -> bool:
    """Some of what it last delegated is done, and it has not been done itself since."""
    turns = [
        run
        for run in runs.of_task(tx.db, task_id)
        if run.outcome in (Outcome.DELEGATED, Outcome.COMPLETED)
    ]
    parts = (
        turns[-1].facts.subtasks or () if turns and turns[-1].outcome is Outcome.DELEGATED else ()
    )
    return any(tx.task(part).status is Status.DONE for part in parts)
