"""Cancels tasks, with everything that is part of them."""

from tasuki.board.runs.lifecycle import stop_run
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Refused
from tasuki.domain.states import Status
from tasuki.domain.tasks import Task
from tasuki.store import tasks


@writes
def cancel_task(tx: Transaction, task_id: int) -> None:
    """With everything that is part of it. A workflow cannot do without a step, so a step takes its workflow along."""
    task = tx.task(task_id)
    done = task.status is Status.DONE
    members = [tx.task(member) for member in tasks.family(tx.db, task.id if done else task.owner)]
    if done and all(member.status.ended for member in members):
        raise Refused(f"#{task.id} is already done.")
    cancel_together(tx, members)


def finish_workflow(tx: Transaction, root: Task) -> None:
    """End a workflow as done, without the steps that are left."""
    transitions.move(tx, root, Status.DONE)
    cancel_together(tx, [tx.task(member) for member in tasks.family(tx.db, root.id)])


def cancel_together(tx: Transaction, members: list[Task]) -> None:
    unfinished = [member for member in members if not member.status.ended]
    for member in unfinished:  # all at once, so that none of them asks about another
        transitions.write_status(tx, member, Status.CANCELLED)
    for member in unfinished:
        stop_run(tx, member)
        transitions.tell_dependants(tx, member, Status.CANCELLED)
