"""Does one action to several tasks. It is one transaction, so no dispatcher sees half of it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from graphlib import TopologicalSorter

from tasuki.board.tasks.archive import archive_task
from tasuki.board.tasks.assign import assign_task
from tasuki.board.tasks.cancel import cancel_task, cancel_together
from tasuki.board.tasks.drag import drag_task
from tasuki.board.tasks.retry import retry_task
from tasuki.board.tasks.retry_changes import NO_CHANGES, RetryChanges, apply_changes, done_by_agents
from tasuki.board.transaction import Transaction, reads, writes
from tasuki.board.workflows.root_status import update_workflow_roots
from tasuki.domain.errors import NotFound, Refused
from tasuki.domain.messages import Message
from tasuki.domain.profiles import Profile
from tasuki.domain.states import QuestionKind, Status
from tasuki.domain.task_kinds import TaskKind
from tasuki.store import links, listings, questions, tasks
from tasuki.store.listings import Filter

Action = Callable[[Transaction, int], None]


@writes
def retry_tasks(
    tx: Transaction, task_ids: Sequence[int], changes: RetryChanges = NO_CHANGES
) -> list[Message]:
    """Run tasks again, and return the notices about their `changes`."""
    notices = []
    for task_id in task_ids:
        if changes.agent and not done_by_agents(tx, task_id):
            raise Refused("retries.no_agent_to_change", id=task_id)
        notices += apply_changes(tx, task_id, changes)
    _reopen_each(tx, task_ids, retry_task)
    return notices


@writes
def cancel_tasks(tx: Transaction, task_ids: Sequence[int]) -> None:
    _cancel_each(tx, task_ids, cancel_task)


@writes
def drag_tasks(tx: Transaction, task_ids: Sequence[int], status: Status) -> None:
    """Do to each task what dragging its card does."""
    drag = partial(drag_task, status=status)
    if status in (Status.READY, Status.TODO):
        _reopen_each(tx, task_ids, drag)
    elif status is Status.CANCELLED:
        _cancel_each(tx, task_ids, drag)
    else:
        for task_id in _in_running_order(tx, task_ids):
            drag(tx, task_id)
            update_workflow_roots(tx)


@writes
def archive_tasks(tx: Transaction, task_ids: Sequence[int], *, archived: bool = True) -> None:
    for task_id in dict.fromkeys(task_ids):
        archive_task(tx, task_id, archived=archived)


@writes
def assign_tasks(tx: Transaction, profiles: Mapping[int, Profile]) -> None:
    """Give each task, named by its id, to its profile."""
    for task_id, profile in profiles.items():
        assign_task(tx, task_id, profile)


@reads
def find_matching(tx: Transaction, task_filter: Filter) -> list[int]:
    """Return the tasks that an action in bulk applies to. A workflow stands for its steps."""
    fleet = task_filter.fleet
    if fleet is not None and not tasks.any_in_fleet(tx.db, fleet, list(Status)):
        raise NotFound("tasks.fleet_not_found", fleet=fleet)

    matches = listings.find(tx.db, task_filter)
    root_ids = {task.id for task in matches if task.kind is TaskKind.WORKFLOW}
    return sorted(task.id for task in matches if not (task.step and task.owner in root_ids))


@writes
def cancel_matching(tx: Transaction, task_filter: Filter) -> list[int]:
    """Cancel the tasks that match, with everything that belongs to them, and return their ids."""
    task_ids = find_matching(tx, task_filter)
    member_ids: set[int] = set()
    for task_id in task_ids:
        member_ids.update(tasks.family(tx.db, tx.task(task_id).owner))
    cancel_together(tx, [tx.task(member_id) for member_id in sorted(member_ids)])
    return task_ids


@reads
def find_retryable(tx: Transaction, task_filter: Filter) -> list[int]:
    """Return the tasks that match, except those whose agent has asked something.

    Such a task needs an answer. A retry would only pay the agent to ask again.
    """
    task_ids = find_matching(tx, task_filter)
    return [task_id for task_id in task_ids if not _agent_is_asking(tx, task_id)]


@writes
def retry_matching(
    tx: Transaction, task_filter: Filter, changes: RetryChanges = NO_CHANGES
) -> list[int]:
    """Retry the tasks that `find_retryable` returns, and return their ids."""
    task_ids = find_retryable(tx, task_filter)
    for task_id in task_ids:
        apply_changes(tx, task_id, changes)
    for task_id in _in_running_order(tx, task_ids):
        # Retrying an earlier task may already have set this one going.
        if tx.task(task_id).status in task_filter.statuses:
            retry_task(tx, task_id)
    return task_ids


def _agent_is_asking(tx: Transaction, task_id: int) -> bool:
    step_ids = [step.id for step in tx.steps(task_id).values()]
    for member_id in [task_id, *step_ids]:
        question = questions.open_on(tx.db, member_id)
        if question and question.kind in (QuestionKind.INPUT, QuestionKind.PERMISSION):
            return True
    return False


def _reopen_each(tx: Transaction, task_ids: Sequence[int], reopen: Action) -> None:
    """Reopen the first task first, and pass over those that then only wait for it."""
    originals = [tx.task(task_id) for task_id in _in_running_order(tx, task_ids)]
    for position, original in enumerate(originals):
        task = tx.task(original.id)
        # Reopening an earlier task can send this one back to wait, which is what was asked for.
        already_reopened = task.status is not original.status and not task.status.stopped
        waits_its_turn = (
            position > 0 and task.status is Status.TODO and not task.hold and not task.wake_at
        )
        if not already_reopened and not waits_its_turn:
            reopen(tx, task.id)
            update_workflow_roots(tx)


def _cancel_each(tx: Transaction, task_ids: Sequence[int], cancel: Action) -> None:
    """Cancel the last task first, so that none of them asks about a cancelled dependency."""
    for task_id in reversed(_in_running_order(tx, task_ids)):
        cancel(tx, task_id)


def _in_running_order(tx: Transaction, task_ids: Sequence[int]) -> list[int]:
    """Sort tasks so that each comes after all that it waits for, directly or through others."""
    chosen = set(task_ids)
    # Reading each task refuses an id that does not exist.
    unvisited = [tx.task(task_id).id for task_id in sorted(chosen, reverse=True)]

    graph: dict[int, list[int]] = {}
    while unvisited:
        task_id = unvisited.pop()
        if task_id not in graph:
            graph[task_id] = links.awaited_by(tx.db, task_id)
            unvisited += graph[task_id]
    return [task_id for task_id in TopologicalSorter(graph).static_order() if task_id in chosen]
