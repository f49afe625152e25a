"""Hides tasks that have ended."""

from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Refused
from tasuki.store import tasks


@writes
def archive_task(tx: Transaction, task_id: int, *, archived: bool = True) -> None:
    """Only ended work is hidden: anything else would wait where nobody looks."""
    task = tx.task(task_id)
    if archived and not task.status.ended:
        raise Refused(
            f"#{task.id} is {task.status}. Archiving only hides a task that has ended: cancel it first."
        )
    for member in map(tx.task, tasks.family(tx.db, task.id)):
        tasks.update(tx.db, member.id, archived=archived and member.status.ended)
    tx.event(task.id, "archived" if archived else "unarchived")
