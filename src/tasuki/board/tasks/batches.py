"""Adds many tasks in one transaction. They can name each other as dependencies, by key."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

from tasuki.board.comments import add_comment
from tasuki.board.tasks import transitions
from tasuki.board.tasks.create import add_task, find_by_key
from tasuki.board.tasks.dependencies import add_dependencies
from tasuki.board.tasks.imported_history import (
    add_imported_comments,
    add_imported_history,
    restore_imported_status,
)
from tasuki.board.tasks.new_task import NewTask
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Cycle, Invalid, StorageError, TasukiError
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Hold
from tasuki.store import links, tasks

# It gets some items and a label, and shows progress while it hands the items back.
Track = Callable[[Sequence[Any], str], Iterable[Any]]


@immutable
class BatchResult:
    tasks: list[int]  # It has one id for each task that was given, in the same order.
    new: int  # This many of them were not on the board before.
    comments: int = 0  # This many comments were added to the others.


def _without_progress(items: Sequence[Any], _label: str) -> Iterable[Any]:
    return items


@writes
def add_batch(
    tx: Transaction,
    new_tasks: Sequence[NewTask],
    *,
    fleet: bool = False,
    dry_run: bool = False,
    track: Track = _without_progress,
) -> BatchResult:
    """Add all the tasks, or none. A task whose key is on the board brings only its new comments.

    Each of a task's `after_names` is a label in this batch, or a key in it or on the board.
    """
    tx.limits.check("batch", "batch", len(new_tasks), "tasks")
    with tx.attempt(keep=not dry_run):
        batch = _Batch(tx, is_fleet=fleet)
        for new in track(new_tasks, "Storing"):
            batch.store(new)
        batch.link_new_tasks(track)
        batch.link_existing_tasks()
    return batch.result()


@writes
def take_over_issue(tx: Transaction, new: NewTask) -> int:
    """Add a workflow for an issue, and move the key of an earlier task for that issue to it.

    If the earlier task is itself a workflow that has not ended, return that one instead.
    """
    earlier_id = find_by_key(tx, new.key, None)
    if earlier_id:
        earlier = tx.task(earlier_id)
        if earlier.kind is TaskKind.WORKFLOW and not earlier.status.ended:
            return earlier_id
        tasks.update(tx.db, earlier_id, key=None)

    [root_id] = add_batch(tx, [new]).tasks
    if earlier_id:
        add_comment(tx, earlier_id, str(Message("batches.issue_taken_over", id=root_id)))
    return root_id


class _Batch:
    """Stores all tasks first and links them afterwards, since a task may name a later one."""

    def __init__(self, tx: Transaction, *, is_fleet: bool) -> None:
        self._tx = tx
        self._is_fleet = is_fleet
        self._first_new_id = tasks.next_id(tx.db)
        self._stored: list[tuple[int, NewTask]] = []
        self._ids_by_label: dict[str, int] = {}
        self._ids_by_key_and_tenant: dict[str, dict[str | None, int]] = {}
        self._comments_on_existing = 0

    def store(self, new: NewTask) -> None:
        """Add one task without its named dependencies. An error says where the task comes from."""
        if new.key and new.tenant in self._ids_by_key_and_tenant.get(new.key, {}):
            raise Invalid("batches.duplicate_key", source=new.source, key=new.key)
        try:
            task_id = self._add(new)
        except StorageError:
            raise
        except TasukiError as error:
            raise Invalid("batches.invalid_task", source=new.source, error=error) from None

        self._stored.append((task_id, new))
        if new.label:
            self._ids_by_label[new.label] = task_id
        if new.key:
            self._ids_by_key_and_tenant.setdefault(new.key, {})[new.tenant] = task_id

    def link_new_tasks(self, track: Track) -> None:
        """Add the dependencies of the tasks that were put on hold for them, and end that hold."""
        tx = self._tx
        on_hold = [
            (task_id, new)
            for task_id, new in self._stored
            if self._is_new(task_id) and _needs_second_pass(new)
        ]
        dependencies = {task_id: self._dependencies_of(new) for task_id, new in on_hold}
        _refuse_cycle(dependencies, dict(on_hold))

        for task_id, new in track(on_hold, "Linking"):
            if dependencies[task_id]:
                for entry in transitions.entry_tasks(tx, tx.task(task_id)):
                    for dependency_id in dependencies[task_id]:
                        links.insert(tx.db, entry.id, dependency_id)
            restore_imported_status(tx, task_id, new.history)

    def link_existing_tasks(self) -> None:
        """Add the dependencies that tasks have gained since an earlier import.

        A task that has not started must not overtake them.
        """
        tx = self._tx
        for task_id, new in self._stored:
            if self._is_new(task_id) or not new.history or not new.after_names:
                continue
            if tx.task(task_id).hold is Hold.IMPORTED:
                missing = set(self._dependencies_of(new)) - set(links.dependencies(tx.db, task_id))
                add_dependencies(tx, task_id, *sorted(missing))

    def result(self) -> BatchResult:
        task_ids = [task_id for task_id, _ in self._stored]
        new_ids = [task_id for task_id in task_ids if self._is_new(task_id)]
        return BatchResult(task_ids, len(new_ids), self._comments_on_existing)

    def _is_new(self, task_id: int) -> bool:
        return task_id >= self._first_new_id

    def _add(self, new: NewTask) -> int:
        if self._is_fleet:
            new = replace(new, fleet=self._first_new_id)
        hold = Hold.BEING_CREATED if _needs_second_pass(new) else Hold.NONE
        task_id = add_task(self._tx, new, hold=hold)

        if new.history and self._is_new(task_id):
            add_imported_history(self._tx, task_id, new.history)
            add_imported_comments(self._tx, task_id, new.history)
        elif new.history:
            self._comments_on_existing += add_imported_comments(self._tx, task_id, new.history)
        return task_id

    def _dependencies_of(self, new: NewTask) -> list[int]:
        return [self._find_dependency(new, name) for name in new.after_names]

    def _find_dependency(self, new: NewTask, name: str) -> int:
        """Look for a label, then for a key of the same tenant, then for another tenant's key."""
        if name in self._ids_by_label:
            return self._ids_by_label[name]

        ids_by_tenant = self._ids_by_key_and_tenant.get(name, {})
        task_id = ids_by_tenant.get(new.tenant) or find_by_key(self._tx, name, new.tenant)
        if task_id:
            return task_id

        if not ids_by_tenant:
            raise Invalid("batches.unknown_dependency", source=new.source, key=name)
        if len(ids_by_tenant) > 1:
            raise Invalid("batches.ambiguous_dependency", source=new.source, key=name)
        [task_id] = ids_by_tenant.values()
        return task_id


def _needs_second_pass(new: NewTask) -> bool:
    """Tell whether a task must not start until its dependencies or its imported status are set."""
    return bool(new.after_names or new.history)


def _refuse_cycle(dependencies: dict[int, list[int]], new_tasks: dict[int, NewTask]) -> None:
    try:
        TopologicalSorter(dependencies).prepare()
    except CycleError as error:
        path: list[Message] = []
        for task_id in reversed(error.args[1]):
            new = new_tasks[task_id]
            source = new.source
            path.append(Message("batches.task_in_cycle", name=new.key or new.label, source=source))
        raise Cycle(path) from None
