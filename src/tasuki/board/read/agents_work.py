"""Finds out whether a workspace may hold files that an agent has written."""

from collections.abc import Iterator

from tasuki.board.read.workspaces import source_workspace_ids
from tasuki.board.transaction import Transaction, reads
from tasuki.domain.profiles import COMMAND
from tasuki.domain.sandbox import SandboxKind
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Hold, Task
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord
from tasuki.store import links, runs, tasks


@reads
def sandbox_choice(tx: Transaction, task_id: int) -> bool | None:
    """Return whether a person has chosen the sandbox for a task. None leaves it to Tasuki."""
    return _choice(tx, tx.task(task_id))


@reads
def holds_agents_work(tx: Transaction, workspace_id: int) -> bool:
    """Say whether an agent works in a workspace, or in one that it gets files from.

    A script that was given the sandbox counts as an agent. A step that nobody has asked for yet
    does not.
    """
    for task in _contributors(tx, workspace_id):
        if task.hold is not Hold.MANUAL_STEP and (task.by_agent or _choice(tx, task)):
            return True
        for run in runs.of_task(tx.db, task.id):
            if run.runner not in (None, COMMAND) or run.sandbox is SandboxKind.TASUKI:
                return True
    return False


@reads
def holds_sandboxed_work(tx: Transaction, workspace_id: int) -> bool:
    """Say whether some of a workspace's files come from a run that had Tasuki's sandbox."""
    for task in _contributors(tx, workspace_id):
        if any(run.sandbox is SandboxKind.TASUKI for run in runs.of_task(tx.db, task.id)):
            return True
    return False


def _choice(tx: Transaction, task: Task) -> bool | None:
    if task.config.sandbox is not None:
        return task.config.sandbox
    profile = tx.profile(task)
    if profile:
        return profile.sandbox
    return None


def _contributors(tx: Transaction, workspace_id: int) -> Iterator[Task]:
    """Yield the tasks that work in a workspace, and then those of each one that it builds on."""
    reached_ids = {workspace_id}
    queue = [workspace_id]
    while queue:
        workspace = tx.workspace(queue.pop())
        workers = [tx.task(workspace.id)]
        for worker in workers:
            yield worker
            parts = tasks.parts(tx.db, worker.id)
            workers += [part for part in parts if part.workspace == workspace.id]

        new_ids = _earlier_workspace_ids(tx, workspace, workers) - reached_ids
        reached_ids |= new_ids
        queue += new_ids


def _earlier_workspace_ids(
    tx: Transaction, workspace: WorkspaceRecord, workers: list[Task]
) -> set[int]:
    earlier_ids: set[int] = set()
    if workspace.repo:
        earlier_ids |= source_workspace_ids(tx, workspace, workspace)

    owner = workers[0]
    if owner.kind is TaskKind.LANDING and owner.part_of:
        earlier_ids.add(tx.task(owner.part_of).workspace)
    if workspace.kind is WorkspaceKind.DIR:
        for worker in workers:
            earlier_ids.update(links.upstream_in_folder(tx.db, worker.id, workspace.path))
    if workspace.source:  # A subtask in a scratch folder can read its parent's files too.
        earlier_ids.add(workspace.source)
    return earlier_ids
