"""Adds a resolver subtask where a merge went wrong."""

from tasuki.board.tasks import transitions
from tasuki.board.tasks.create import insert_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.board.transaction import Transaction
from tasuki.domain.errors import Refused
from tasuki.domain.history import Question
from tasuki.domain.profiles import Profile
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Task, TaskConfig
from tasuki.domain.text import clip, one_line
from tasuki.store import links, runs


def add_resolver(
    tx: Transaction, task: Task, question: Question, resolver: Profile | None, note: str | None
) -> None:
    """It works in the task's own workspace, briefed with the handoffs of every side. The task then runs again."""
    if not resolver:
        raise Refused("That answer needs the profile `resolver`.")
    last = runs.latest(tx.db, task.id)
    sides = last.facts.sides if last else None
    draft = NewTask(
        one_line(f"resolve: {tx.task(task.owner).title}", tx.limits.title),
        clip(
            "\n\n".join(filter(None, [note and f"The person says: {note}", question.text])),
            tx.limits.text,
        ),
        TaskConfig(reads=sides or ()),
        resolver,
        tx.project(task),
        kind=TaskKind.RESOLVE,
        priority=task.priority,
        tenant=task.tenant,
    )
    links.insert(tx.db, task.id, insert_task(tx, draft, parent=task).id)
    transitions.requeue(tx, task, failures=0)
