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


@writes
def queue_landing(
    tx: Transaction,
    task_id: int,
    landing: Landing,
    after: Sequence[int] = (),
    *,
    awaited: bool = False,
) -> int:
    """Return the task that does it. One that is under way goes on if it is for the same, and otherwise gives way.

    An `awaited` one is a workflow step's.
    """
    task = tx.task(task_id)
    for part in tasks.parts(tx.db, task.id):
        if part.config.landing and not part.status.ended:
            if replace(part.config.landing, waived=None) == landing:
                return part.id
            _withdraw(tx, part)
    home = tx.workspace(task.workspace)
    draft = NewTask(
        one_line(f"land: {tx.task(task.owner).title}", tx.limits.title),
        config=TaskConfig(landing=landing, max_runtime=task.config.max_runtime),
        project=tx.project(task),
        workspace=WorkspaceRecord(
            WorkspaceKind.WORKTREE,
            repo=home.repo,
            target=landing.branch,
            head=home.head,
            home=home.home,
        ),
        kind=TaskKind.LANDING,
        after=tuple(after),
        priority=task.priority,
        tenant=task.tenant,
    )
    made = insert_task(tx, draft, parent=task).id
    if awaited:
        links.insert(tx.db, task.id, made)
    return made


def withdraw_landings(tx: Transaction, reopened: Task) -> None:
    """Cancel the landings of work that is about to be done again. They would land the version that was rejected."""
    if reopened.workflow or reopened.rules.judges_files:
        return  # These change no file.
    if not tx.workspace(reopened.workspace).saved:
        return
    queue, seen = [reopened.owner], {reopened.owner}
    while queue:  # Work that was built on it would take the rejected version along.
        owner = queue.pop()
        for member in [owner, *(step.id for step in tx.steps(owner).values())]:
            for part in tasks.parts(tx.db, member):
                if part.config.landing and not part.status.ended:
                    _withdraw(tx, part)
        workspace = tx.workspace(tx.task(owner).workspace)
        if not workspace.saved or workspace.saved != workspace.landed:
            dependants = {
                tx.task(other).owner for other in links.dependants(tx.db, owner, 2**62)
            } - seen
            seen |= dependants
            queue += dependants


def _withdraw(tx: Transaction, landing: Task) -> None:
    """A step that waited for the landing will ask for a new one, so it must not ask about the cancelled one."""
    assert landing.part_of
    was_awaited = links.delete(tx.db, landing.part_of, landing.id)
    cancel_task(tx, landing.id)
    if was_awaited:
        transitions.reconsider(tx, tx.task(landing.part_of))


def waive_checks(tx: Transaction, task: Task) -> None:
    """Only on exactly the files that were red. If the branch moves, they run again."""
    last = runs.latest(tx.db, task.id)
    assert task.config.landing and last
    config = replace(task.config, landing=replace(task.config.landing, waived=last.tree))
    transitions.requeue(tx, task, config=config, failures=0)
