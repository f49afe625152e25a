"""One action on several tasks. It is one transaction, so no dispatcher sees half of it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from tasuki.board import control, gestures, steps, tasks
from tasuki.board.connection import Transaction
from tasuki.domain.profiles import Profile
from tasuki.domain.states import Status

Action = Callable[[Transaction, int], None]


def retry(tx: Transaction, ids: Sequence[int]) -> None:
    _reopen(tx, ids, control.retry)


def cancel(tx: Transaction, ids: Sequence[int]) -> None:
    _cancel(tx, ids, control.cancel)


def move(tx: Transaction, ids: Sequence[int], status: Status) -> None:
    """Do to each task what dragging its card does."""
    drag = partial(gestures.move_to, status=status)
    if status in (Status.READY, Status.TODO):
        _reopen(tx, ids, drag)
    elif status is Status.CANCELLED:
        _cancel(tx, ids, drag)
    else:
        for task in control.in_running_order(tx, ids):
            drag(tx, task)
            steps.catch_up(tx)


def archive(tx: Transaction, ids: Sequence[int], *, archived: bool = True) -> None:
    for task in dict.fromkeys(ids):
        tasks.archive(tx, task, archived=archived)


def assign(tx: Transaction, profiles: Mapping[int, Profile]) -> None:
    for task, profile in profiles.items():
        tasks.assign(tx, task, profile)


def _reopen(tx: Transaction, ids: Sequence[int], action: Action) -> None:
    chosen = [tx.task(task) for task in control.in_running_order(tx, ids)]
    for position, before in enumerate(chosen):
        task = tx.task(before.id)
        # Reopening an earlier task can send this one back to wait, which is what was asked for.
        already_reopened = task.status is not before.status and not task.status.stopped
        waits_its_turn = position > 0 and task.status is Status.TODO and not (task.held or task.wake_at)
        if not already_reopened and not waits_its_turn:
            action(tx, task.id)
            steps.catch_up(tx)


def _cancel(tx: Transaction, ids: Sequence[int], action: Action) -> None:
    """Cancel the last task first, so that none of them asks about a cancelled dependency."""
    for task in reversed(control.in_running_order(tx, ids)):
        action(tx, task)
