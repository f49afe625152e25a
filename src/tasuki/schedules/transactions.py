"""Adds, pauses, removes and lists the schedules on the board."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from tasuki.board.tasks.create import add_task, check_new_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.board.transaction import Transaction, reads, writes
from tasuki.domain.errors import Invalid, NotFound, Refused
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import unknown
from tasuki.domain.profiles import key
from tasuki.domain.schedules import Schedule
from tasuki.domain.states import Status
from tasuki.domain.tasks import Task
from tasuki.host import wakeups
from tasuki.store import schedules

_WORST_FIRST = (
    Status.BLOCKED,
    Status.REVIEW,
    Status.RUNNING,
    Status.READY,
    Status.TODO,
    Status.TRIAGE,
    Status.CANCELLED,
    Status.DONE,
)


@immutable
class Latest:
    """How a schedule's latest tasks stand. A fleet has one for each row."""

    task: Task | None  # The one that most needs a look. It is done only if all of them are.
    counts: dict[Status, int]


@writes
def add_schedule(
    tx: Transaction,
    name: str,
    cron: str,
    zone: str,
    request: dict[str, Any],
    plans: Sequence[NewTask],
) -> Schedule:
    """`plans` are what it would create now. Their variables become known to the dispatchers that are started later."""
    tx.limits.check_title(name, "name")
    if schedules.named(tx.db, name := key(name)):
        raise Refused(
            f"There is already a schedule {name!r}. `tasuki schedule remove {name}` makes room."
        )
    if not (first := next(Schedule(0, name, cron, zone, None, None, request).slots(tx.now), None)):
        raise Invalid(f"{cron!r} never comes.")
    for plan in plans:
        check_new_task(tx, plan)
    for plan in plans[:1]:
        with tx.attempt(keep=False):
            add_task(tx, plan)
        for value in filter(None, [plan.project, plan.profile, *plan.step_profiles.values()]):
            tx.freeze(value)
    schedules.insert(
        tx.db, name=name, cron=cron, zone=zone, next_at=first, request=request, host=tx.host
    )
    tx.channels |= {wakeups.DISPATCHER, wakeups.WATCHER}
    return get_schedule(tx, name)


@reads
def get_schedule(tx: Transaction, name: str) -> Schedule:
    if found := schedules.named(tx.db, key(name)):
        return found
    raise NotFound(unknown("schedule", name, [other.name for other in schedules.every(tx.db)]))


@reads
def list_schedules(tx: Transaction) -> list[tuple[Schedule, Latest]]:
    return [(found, _latest(tx, found)) for found in schedules.every(tx.db)]


def _latest(tx: Transaction, found: Schedule) -> Latest:
    made = schedules.latest_tasks(tx.db, found.id)
    made.sort(key=lambda task: (_WORST_FIRST.index(task.status), -task.id))
    return Latest(made[0] if made else None, dict(Counter(task.status for task in made)))


@writes
def pause_schedule(tx: Transaction, name: str, *, paused: bool) -> Schedule:
    """The slots of a pause are not made up for."""
    found = get_schedule(tx, name)
    next_at = None if paused else found.next_at or next(found.slots(tx.now), None)
    schedules.update(tx.db, found.id, next_at=next_at)
    tx.channels |= {wakeups.DISPATCHER, wakeups.WATCHER}
    return get_schedule(tx, name)


@writes
def remove_schedule(tx: Transaction, name: str) -> Schedule:
    found = get_schedule(tx, name)
    schedules.delete(tx.db, found.id)
    tx.channels.add(wakeups.WATCHER)
    return found
