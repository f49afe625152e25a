"""One action on several tasks. It is one transaction, so no dispatcher sees half of it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from graphlib import TopologicalSorter

from tasuki.board.tasks.archive import archive_task
from tasuki.board.tasks.assign import assign_task
from tasuki.board.tasks.cancel import cancel_task, cancel_together
from tasuki.board.tasks.drag import drag_task
from tasuki.board.tasks.retry import retry_task
from tasuki.board.transaction import Transaction, reads, writes
from tasuki.board.workflows.root_status import update_workflow_roots
from tasuki.domain.errors import NotFound
from tasuki.domain.profiles import Profile
from tasuki.domain.states import QuestionKind, Status
from tasuki.store import links, listings, questions, tasks
from tasuki.store.listings import Filter

Action = Callable[[Transaction, int], None]


@writes
def retry_tasks(tx: Transaction, ids: Sequence[int]) -> None:
    _reopen(tx, ids, retry_task)


@writes
def cancel_tasks(tx: Transaction, ids: Sequence[int]) -> None:
    _cancel(tx, ids, cancel_task)


@writes
def drag_tasks(tx: Transaction, ids: Sequence[int], status: Status) -> None:
    """Do to each task what dragging its card does."""
    drag = partial(drag_task, status=status)
    if status in (Status.READY, Status.TODO):
        _reopen(tx, ids, drag)
    elif status is Status.CANCELLED:
        _cancel(tx, ids, drag)
    else:
        for task in in_running_order(tx, ids):
            drag(tx, task)
            update_workflow_roots(tx)


@writes
def archive_tasks(tx: Transaction, ids: Sequence[int], *, archived: bool = True) -> None:
    for task in dict.fromkeys(ids):
        archive_task(tx, task, archived=archived)


@writes
def assign_tasks(tx: Transaction, profiles: Mapping[int, Profile]) -> None:
    for task, profile in profiles.items():
        assign_task(tx, task, profile)


def _reopen(tx: Transaction, ids: Sequence[int], action: Action) -> None:
    chosen = [tx.task(task) for task in in_running_order(tx, ids)]
    for position, before in enumerate(chosen):
        task = tx.task(before.id)
        # Reopening an earlier task can send this one back to wait, which is what was asked for.
        already_reopened = task.status is not before.status and not task.status.stopped
        waits_its_turn = (
            position > 0 and task.status is Status.TODO and not (task.hold or task.wake_at)
        )
        if not already_reopened and not waits_its_turn:
            action(tx, task.id)
            update_workflow_roots(tx)


def _cancel(tx: Transaction, ids: Sequence[int], action: Action) -> None:
    """Cancel the last task first, so that none of them asks about a cancelled dependency."""
    for task in reversed(in_running_order(tx, ids)):
        action(tx, task)


@reads
def find_matching(tx: Transaction, wanted: Filter) -> list[int]:
    """For a verb in bulk. A workflow that matches stands for its steps."""
    if wanted.fleet is not None and not tasks.any_in_fleet(tx.db, wanted.fleet, list(Status)):
        raise NotFound(f"There is no fleet {wanted.fleet}. `tasuki show ID` names a task's fleet.")
    found = listings.find(tx.db, wanted)
    roots = {task.id for task in found if task.workflow}
    return sorted(task.id for task in found if not (task.step and task.owner in roots))


@writes
def cancel_matching(tx: Transaction, wanted: Filter) -> list[int]:
    found = find_matching(tx, wanted)
    members = {member for task in found for member in tasks.family(tx.db, tx.task(task).owner)}
    cancel_together(tx, [tx.task(member) for member in sorted(members)])
    return found


@reads
def find_retryable(tx: Transaction, wanted: Filter) -> list[int]:
    """A task whose agent has asked something wants an answer: it would only be paid to ask again."""

    def asks(task: int) -> bool:
        parts = [task, *(step.id for step in tx.steps(task).values())]
        open_ = filter(None, (questions.open_on(tx.db, part) for part in parts))
        return any(
            question.kind in (QuestionKind.INPUT, QuestionKind.PERMISSION) for question in open_
        )

    return [task for task in find_matching(tx, wanted) if not asks(task)]


@writes
def retry_matching(tx: Transaction, wanted: Filter) -> list[int]:
    found = find_retryable(tx, wanted)
    for task in in_running_order(tx, found):
        if tx.task(task).status in wanted.statuses:  # retrying one can set another going
            retry_task(tx, task)
    return found


def in_running_order(tx: Transaction, ids: Sequence[int]) -> list[int]:
    """Sort tasks so that each comes after all that it waits for, directly or through other tasks."""
    graph: dict[int, list[int]] = {}
    unvisited = [tx.task(task).id for task in sorted(set(ids), reverse=True)]
    while unvisited:
        task = unvisited.pop()
        if task not in graph:
            graph[task] = links.awaited_by(tx.db, task)
            unvisited += graph[task]
    chosen = set(ids)
    return [task for task in TopologicalSorter(graph).static_order() if task in chosen]
