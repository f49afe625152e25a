"""Queues and withdraws the subtasks that land a task's work."""

from collections.abc import Sequence
from dataclasses import replace

from tasuki.board.tasks import transitions
from tasuki.board.tasks.cancel import cancel_task
from tasuki.board.tasks.create import insert_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Landing, Task, TaskConfig
from tasuki.domain.text import one_line
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord
from tasuki.store import links, runs, tasks

_ALL_DEPENDANTS = 2**62


@writes
def queue_landing(
    tx: Transaction,
    task_id: int,
    landing: Landing,
    after: Sequence[int] = (),
    *,
    awaited: bool = False,
) -> int:
    """Add a subtask that lands a task's work, and return its id.

    A landing that is under way goes on if it lands the same thing, and is withdrawn otherwise.
    With `awaited` the task waits for its landing, as a workflow's step does.
    """
    task = tx.task(task_id)
    for earlier in _open_landings(tx, task.id):
        assert earlier.config.landing
        if replace(earlier.config.landing, waived=None) == landing:
            return earlier.id
        _withdraw(tx, earlier)

    source = tx.workspace(task.workspace)
    new = NewTask(
        title=one_line(f"land: {tx.task(task.owner).title}", tx.limits.title),
        config=TaskConfig(
            landing=landing, max_runtime=task.config.max_runtime, sandbox=task.config.sandbox
        ),
        project=tx.project(task),
        workspace=WorkspaceRecord(
            WorkspaceKind.WORKTREE,
            repo=source.repo,
            target=landing.branch,
            head=source.head,
            home=source.home,
        ),
        kind=TaskKind.LANDING,
        after=tuple(after),
        priority=task.priority,
        tenant=task.tenant,
    )
    subtask = insert_task(tx, new, parent=task)
    if awaited:
        links.insert(tx.db, task.id, subtask.id)
    return subtask.id


def withdraw_landings(tx: Transaction, reopened: Task) -> None:
    """Cancel the landings of work that is about to be done again.

    They would land the version that was rejected. So would the landings of any work that was
    built on it, and those are cancelled too.
    """
    if reopened.kind is TaskKind.WORKFLOW or reopened.rules.judges_files:
        return  # These change no file.
    if not tx.workspace(reopened.workspace).saved:
        return

    unvisited = [reopened.owner]
    seen = {reopened.owner}
    while unvisited:
        owner_id = unvisited.pop()
        step_ids = [step.id for step in tx.steps(owner_id).values()]
        for member_id in [owner_id, *step_ids]:
            for landing in _open_landings(tx, member_id):
                _withdraw(tx, landing)

        workspace = tx.workspace(tx.task(owner_id).workspace)
        already_landed = workspace.saved and workspace.saved == workspace.landed
        if not already_landed:
            dependant_ids = links.dependants(tx.db, owner_id, _ALL_DEPENDANTS)
            new_owner_ids = {tx.task(dependant_id).owner for dependant_id in dependant_ids} - seen
            seen |= new_owner_ids
            unvisited += new_owner_ids


def waive_checks(tx: Transaction, task: Task) -> None:
    """Let a landing go ahead without checks, on exactly the files that failed them.

    If the branch moves meanwhile, the checks run again.
    """
    last_run = runs.latest(tx.db, task.id)
    assert task.config.landing and last_run
    landing = replace(task.config.landing, waived=last_run.tree)
    transitions.requeue(tx, task, config=replace(task.config, landing=landing), failures=0)


def _open_landings(tx: Transaction, task_id: int) -> list[Task]:
    parts = tasks.parts(tx.db, task_id)
    return [part for part in parts if part.kind is TaskKind.LANDING and not part.status.ended]


def _withdraw(tx: Transaction, landing: Task) -> None:
    """Cancel a landing, and unlink it first.

    A step that waited for it will queue a new one, so it must not ask about the cancelled one.
    """
    assert landing.part_of
    was_awaited = links.delete(tx.db, landing.part_of, landing.id)
    cancel_task(tx, landing.id)
    if was_awaited:
        transitions.reconsider(tx, tx.task(landing.part_of))
