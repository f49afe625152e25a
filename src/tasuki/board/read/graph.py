"""Builds the graph of the dependencies around a task."""

from collections import deque

from tasuki.board.read.serializers import Document
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction, reads
from tasuki.domain.tasks import Task
from tasuki.store import links

_MAX_NODES = 60


@reads
def get_graph(tx: Transaction, task_id: int) -> Document:
    """Return the tasks around one, the nearest first, each with those that it comes after.

    The task's own workflow is shown step by step, and any other as one task.
    """
    neighbours = _Neighbours(tx, center=tx.task(tx.task(task_id).owner))
    nodes: dict[int, Document] = {}
    queue = deque(neighbours.steps or [neighbours.center])
    while queue and len(nodes) < _MAX_NODES:
        task = queue.popleft()
        if task.id in nodes:
            continue
        dependencies = neighbours.dependencies_of(task)
        nodes[task.id] = {
            "id": task.id,
            "title": task.step or task.title,
            "status": task.status,
            "assignee": task.assignee,
            "after": sorted({dependency.id for dependency in dependencies}),
        }
        queue += dependencies
        queue += neighbours.dependants_of(task)

    for node in nodes.values():
        node["after"] = [other_id for other_id in node["after"] if other_id in nodes]
    return {"tasks": list(nodes.values()), "cut": any(task.id not in nodes for task in queue)}


class _Neighbours:
    """Finds the nodes beside a node, in the graph around the task `center`."""

    def __init__(self, tx: Transaction, center: Task) -> None:
        self.tx = tx
        self.center = center
        self.steps = list(tx.steps(center.id).values())

    def dependencies_of(self, task: Task) -> list[Task]:
        nodes = []
        for entry in transitions.entry_tasks(self.tx, task):
            for dependency_id in links.dependencies(self.tx.db, entry.id)[:_MAX_NODES]:
                nodes += self._nodes_for(dependency_id)
        return nodes

    def dependants_of(self, task: Task) -> list[Task]:
        nodes = []
        for awaited_id in {task.id, task.owner}:
            for dependant_id in links.dependants(self.tx.db, awaited_id, _MAX_NODES):
                nodes += self._nodes_for(dependant_id)
        return nodes

    def _nodes_for(self, task_id: int) -> list[Task]:
        """Return the nodes that stand for a task at the end of a link."""
        if self.steps and task_id == self.center.id:
            return self._last_steps()
        task = self.tx.task(task_id)
        if task.owner == self.center.id:
            return [task]
        return [self.tx.task(task.owner)]

    def _last_steps(self) -> list[Task]:
        awaited_ids = set()
        for step in self.steps:
            awaited_ids.update(links.dependencies(self.tx.db, step.id))
        return [step for step in self.steps if step.id not in awaited_ids]
