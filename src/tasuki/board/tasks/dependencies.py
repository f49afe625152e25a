"""Makes one task wait for another, and refuses cycles."""

from collections import deque

from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Cycle, Refused
from tasuki.domain.states import Status
from tasuki.domain.tasks import Task
from tasuki.store import links


@writes
def add_dependencies(tx: Transaction, task_id: int, *after: int) -> None:
    for dependency in after:
        for task in linkable(tx, task_id):
            if path := _path(tx, tx.task(dependency).id, task.id):
                raise Cycle(f"#{member}" for member in [task.id, *path])
            refuse_if_started(task)
            links.insert(tx.db, task.id, dependency)
            transitions.reconsider(tx, task)
        tx.event(task_id, "linked", after=dependency)


@writes
def remove_dependencies(tx: Transaction, task_id: int, *after: int) -> None:
    for dependency in after:
        for task in linkable(tx, task_id):
            if not links.delete(tx.db, task.id, tx.task(dependency).id):
                raise Refused(f"#{task_id} does not come after #{dependency}.")
            transitions.reconsider(tx, task)
        tx.event(task_id, "unlinked", after=dependency)


def linkable(tx: Transaction, task_id: int) -> list[Task]:
    """A workflow that commits or publishes comes after nothing: it would take other tasks' code along unasked."""
    task = tx.task(task_id)
    if task.step or (task.workflow and any(step.action for step in tx.workflow(task).steps)):
        raise Refused(f"#{task.id} belongs to a workflow, whose file decides what it comes after.")
    return transitions.entry_tasks(tx, task)


def refuse_if_started(task: Task) -> None:
    if task.status in (Status.RUNNING, Status.DONE):
        raise Refused(f"#{task.id} is already {task.status}, so it cannot wait any more.")


def _path(tx: Transaction, start: int, goal: int) -> list[int]:
    """The shortest chain by which `start` waits for `goal`, if there is one."""
    came_from = {start: start}
    queue = deque([start])
    while queue and goal not in came_from:
        task = queue.popleft()
        for awaited in links.awaited_by(tx.db, task):
            if awaited not in came_from:
                came_from[awaited] = task
                queue.append(awaited)
    if goal not in came_from:
        return []
    path = [goal]
    while path[-1] != start:
        path.append(came_from[path[-1]])
    return path[::-1]
