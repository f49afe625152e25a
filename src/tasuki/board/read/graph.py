"""The tasks around one, with what each comes after."""

from collections import deque

from tasuki.board.read.serializers import Document
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction, reads
from tasuki.domain.tasks import Task
from tasuki.store import links

MOST = 60


@reads
def get_graph(tx: Transaction, task_id: int) -> Document:
    """The nearest first. Its own workflow is shown step by step, and any other as one task."""
    own = tx.task(tx.task(task_id).owner)
    steps = list(tx.steps(own.id).values())

    def shown(task: int) -> list[Task]:
        if steps and task == own.id:
            inside = {dependency for step in steps for dependency in links.after(tx.db, step.id)}
            return [step for step in steps if step.id not in inside]
        found = tx.task(task)
        return [found if found.owner == own.id else tx.task(found.owner)]

    nodes: dict[int, Document] = {}
    queue = deque(steps or [own])
    while queue and len(nodes) < MOST:
        if (task := queue.popleft()).id in nodes:
            continue
        awaited = [
            other
            for first in transitions.entry_tasks(tx, task)
            for other in links.after(tx.db, first.id)[:MOST]
        ]
        before = [found for other in awaited for found in shown(other)]
        behind = [
            other
            for member in {task.id, task.owner}
            for other in links.dependants(tx.db, member, MOST)
        ]
        nodes[task.id] = {"id": task.id, "title": task.step or task.title, "status": task.status}
        nodes[task.id] |= {
            "assignee": task.assignee,
            "after": sorted({other.id for other in before}),
        }
        queue += [*before, *(found for other in behind for found in shown(other))]
    for node in nodes.values():
        node["after"] = [other for other in node["after"] if other in nodes]
    return {"tasks": list(nodes.values()), "cut": any(task.id not in nodes for task in queue)}
