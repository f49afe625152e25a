"""Many tasks in one transaction, with dependencies by key."""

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
from tasuki.domain.tasks import Hold
from tasuki.store import links, tasks

Track = Callable[[Sequence[Any], str], Iterable[Any]]  # shows progress


@immutable
class BatchResult:
    tasks: list[int]  # one for each row
    new: int
    comments: int = 0  # on tasks that were there before


@writes
def add_batch(
    tx: Transaction,
    rows: Sequence[NewTask],
    *,
    fleet: bool = False,
    dry_run: bool = False,
    track: Track = lambda items, _: items,
) -> BatchResult:
    """A row whose key is already on the board brings only its new comments. `after` names a key here or there."""
    tx.limits.check("batch", "batch", len(rows), "tasks")
    with tx.attempt(keep=not dry_run):
        first_new = tasks.next_id(tx.db)
        ids: list[int] = []
        keyed: dict[str, dict[str | None, int]] = {}
        comments = 0
        for row in track(rows, "Storing"):
            if row.key and row.tenant in keyed.get(row.key, ()):
                raise Invalid(f"{row.source}: an earlier line has the key {row.key!r} too.")
            try:
                # Held until its links are there, since they may name later rows.
                plan = replace(row, fleet=first_new) if fleet else row
                ids.append(
                    add_task(
                        tx,
                        plan,
                        hold=Hold.BEING_CREATED if row.after_names or row.history else Hold.NONE,
                    )
                )
                if row.history and ids[-1] >= first_new:
                    add_imported_history(tx, ids[-1], row.history)
                comments += (
                    add_imported_comments(tx, ids[-1], row.history) * (ids[-1] < first_new)
                    if row.history
                    else 0
                )
            except StorageError:
                raise
            except TasukiError as error:
                raise Invalid(f"{row.source}: {error}") from None
            if row.key:
                keyed.setdefault(row.key, {})[row.tenant] = ids[-1]
        _link(
            tx, [(task, row) for task, row in zip(ids, rows, strict=True)], keyed, first_new, track
        )
    return BatchResult(ids, sum(task >= first_new for task in ids), comments)


@writes
def take_over_issue(tx: Transaction, row: NewTask) -> int:
    """A workflow takes over the key of an earlier task for the same issue, unless that is a workflow at work."""
    if known := find_by_key(tx, row.key, None):
        if (earlier := tx.task(known)).workflow and not earlier.status.ended:
            return known
        tasks.update(tx.db, known, key=None)
    [root] = add_batch(tx, [row]).tasks
    if known:
        add_comment(tx, known, f"#{root} has taken up this issue.")
    return root


def _link(
    tx: Transaction,
    added: list[tuple[int, NewTask]],
    keyed: dict[str, dict[str | None, int]],
    first_new: int,
    track: Track,
) -> None:
    labels = {row.label: task for task, row in added if row.label}
    held = [
        (task, row) for task, row in added if (row.after_names or row.history) and task >= first_new
    ]
    graph = {
        task: [
            labels.get(key) or _named(tx, key, row, keyed.get(key, {})) for key in row.after_names
        ]
        for task, row in held
    }
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        names = {task: f"{row.key or row.label} ({str(row.source).lower()})" for task, row in held}
        raise Cycle(names[task] for task in reversed(error.args[1])) from None
    for task, row in track(held, "Linking"):
        for entrance in transitions.entry_tasks(tx, tx.task(task)) if graph[task] else ():
            for dependency in graph[task]:
                links.insert(tx.db, entrance.id, dependency)
        restore_imported_status(tx, task, row.history)
    for (
        task,
        row,
    ) in added:  # what has not started must not overtake a dependency that it has gained since
        if (
            task < first_new
            and row.history
            and row.after_names
            and tx.task(task).hold is Hold.IMPORTED
        ):
            wanted = {
                labels.get(key) or _named(tx, key, row, keyed.get(key, {}))
                for key in row.after_names
            }
            add_dependencies(tx, task, *sorted(wanted - set(links.after(tx.db, task))))


def _named(tx: Transaction, key: str, row: NewTask, by_tenant: dict[str | None, int]) -> int:
    if found := by_tenant.get(row.tenant) or find_by_key(tx, key, row.tenant):
        return found
    if len(by_tenant) == 1:
        return next(iter(by_tenant.values()))
    problem = (
        "is the key of tasks of several other tenants"
        if by_tenant
        else "is not the key of any task"
    )
    raise Invalid(f"{row.source}: after names {key!r}, which {problem}.")
