"""Adds a resolver subtask where a merge went wrong."""

from tasuki.board.tasks import transitions
from tasuki.board.tasks.create import insert_task
from tasuki.board.transaction import Transaction
from tasuki.domain.errors import Refused
from tasuki.domain.history import Question
from tasuki.domain.profiles import Profile
from tasuki.domain.tasks import Draft, Task, TaskConfig
from tasuki.domain.text import clip, one_line
from tasuki.store import links, runs


def add_resolver(tx: Transaction, task: Task, question: Question, resolver: Profile | None, note: str | None) -> None:
    """It works in the task's own workspace, briefed with the handoffs of every side. The task then runs again."""
    if not resolver:
        raise Refused("That answer needs the profile `resolver`.")
    last = runs.latest(tx.db, task.id)
    sides = last.metadata.get("sides", []) if last else []
    draft = Draft(
        one_line(f"resolve: {tx.task(task.owner).title}", tx.limits.title),
        clip("\n\n".join(filter(None, [note and f"The person says: {note}", question.text])), tx.limits.text),
        TaskConfig(mends=True, reads=tuple(sides)),
        resolver,
        tx.origin(task),
        priority=task.priority,
        tenant=task.tenant,
    )
    links.insert(tx.db, task.id, insert_task(tx, draft, parent=task, shares=True).id)
    transitions.requeue(tx, task, failures=0)
