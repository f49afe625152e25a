"""Hides tasks that have ended."""

from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Refused
from tasuki.store import tasks


@writes
def archive_task(tx: Transaction, task_id: int, *, archived: bool = True) -> None:
    """Hide a task with its steps and subtasks, or show them again.

    Only ended work is hidden, because anything else would wait where nobody looks.
    """
    task = tx.task(task_id)
    if archived and not task.status.ended:
        raise Refused("tasks.archive_before_end", id=task.id, status=task.status)

    for member_id in tasks.family(tx.db, task.id):
        member = tx.task(member_id)
        tasks.update(tx.db, member.id, archived=archived and member.status.ended)
    if archived:
        tx.event(task.id, "archived")
    else:
        tx.event(task.id, "unarchived")
