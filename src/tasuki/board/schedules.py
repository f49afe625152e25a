"""Schedules: exactly one task for each slot and subject, whoever fires it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tasuki.board import control, moves, steps
from tasuki.board.connection import Transaction
from tasuki.board.tasks import check_draft, create
from tasuki.board.waiting import in_the_way
from tasuki.domain.errors import Invalid, NotFound, Refused, TasukiError, unknown
from tasuki.domain.hosts import Service
from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import key
from tasuki.domain.schedules import Schedule
from tasuki.domain.states import Ask, Status
from tasuki.domain.tasks import Draft, Task
from tasuki.domain.text import one_line
from tasuki.host import bells
from tasuki.store import questions, schedules, tasks
from tasuki.workflows.plans import Plan

_TROUBLE = "\n"  # a subject that no row has
_MEND = "Mend that. The next slot tries again."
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
class Occurrence:
    subject: str  # a fleet's row, or "" for the schedule's only task
    plan: Plan | TasukiError  # or why none could be made


@immutable
class Latest:
    """How a schedule's latest tasks stand. A fleet has one for each row."""

    task: Task | None  # The one that most needs a look. It is done only if all of them are.
    counts: dict[Status, int]


def add_schedule(
    tx: Transaction, name: str, cron: str, zone: str, request: dict[str, Any], plans: Sequence[Plan]
) -> Schedule:
    """`plans` are what it would create now. Their variables become known to the dispatchers that are started later."""
    tx.limits.check_title(name, "name")
    if schedules.named(tx.db, name := key(name)):
        raise Refused(f"There is already a schedule {name!r}. `tasuki schedule remove {name}` makes room.")
    if not (first := next(Schedule(0, name, cron, zone, None, None, request).slots(tx.now), None)):
        raise Invalid(f"{cron!r} never comes.")
    for plan in plans:
        check_draft(tx, plan.draft)
    for plan in plans[:1]:
        with tx.attempt(keep=False):
            steps.add_plan(tx, plan)
        for value in filter(None, [plan.draft.origin, plan.draft.profile, *plan.profiles.values()]):
            tx.freeze(value)
    schedules.insert(tx.db, name=name, cron=cron, zone=zone, next_at=first, request=request, host=tx.host)
    tx.channels |= {bells.DISPATCHER, bells.WATCHER}
    return schedule(tx, name)


def schedule(tx: Transaction, name: str) -> Schedule:
    if found := schedules.named(tx.db, key(name)):
        return found
    raise NotFound(unknown("schedule", name, [other.name for other in schedules.every(tx.db)]))


def every(tx: Transaction) -> list[tuple[Schedule, Latest]]:
    return [(found, _latest(tx, found)) for found in schedules.every(tx.db)]


def _latest(tx: Transaction, found: Schedule) -> Latest:
    made = schedules.latest_tasks(tx.db, found.id)
    made.sort(key=lambda task: (_WORST_FIRST.index(task.status), -task.id))
    return Latest(made[0] if made else None, dict(Counter(task.status for task in made)))


def pause(tx: Transaction, name: str, *, paused: bool) -> Schedule:
    """The slots of a pause are not made up for."""
    found = schedule(tx, name)
    next_at = None if paused else found.next_at or next(found.slots(tx.now), None)
    schedules.update(tx.db, found.id, next_at=next_at)
    tx.channels |= {bells.DISPATCHER, bells.WATCHER}
    return schedule(tx, name)


def remove(tx: Transaction, name: str) -> Schedule:
    found = schedule(tx, name)
    schedules.delete(tx.db, found.id)
    tx.channels.add(bells.WATCHER)
    return found


def due(tx: Transaction) -> list[tuple[Schedule, int]]:
    return [(found, found.latest_slot(tx.now)) for found in schedules.due(tx.db, tx.now) if _is_ours(tx, found)]


def next_due(tx: Transaction) -> int | None:
    if not tx.db.shared:
        return schedules.next_due(tx.db)
    return min(
        (found.next_at for found in schedules.every(tx.db) if found.next_at and _is_ours(tx, found)), default=None
    )


def _is_ours(tx: Transaction, found: Schedule) -> bool:
    """The host that it was added on has its files, and so fires it for as long as it runs a dispatcher."""
    dispatches = any(host.name == found.host and host.service is not Service.RAY for host in tx.present)
    return tx.is_here(found.host) or not dispatches


def fire(
    tx: Transaction, seen: Schedule, slot: int, occurrences: Sequence[Occurrence], *, extra: bool = False
) -> list[int]:
    """Nothing happens if the schedule is no longer as it was `seen`: another dispatcher was first.

    An `extra` slot is a person's, beside the regular ones.
    """
    found = schedules.named(tx.db, seen.name)
    if not found or (found.id, found.next_at) != (seen.id, seen.next_at):
        return []
    if not extra:
        schedules.update(tx.db, found.id, next_at=next(found.slots(slot), None))
    fleet = tasks.next_id(tx.db) if any(occurrence.subject for occurrence in occurrences) else None
    made, problems = [], []
    for occurrence in occurrences:
        last = schedules.last_occurrence(tx.db, found.id, occurrence.subject)
        if isinstance(occurrence.plan, TasukiError):
            problems.append(str(occurrence.plan))
        elif last and _at_work(tx, last):
            schedules.update(tx.db, found.id, skipped_at=slot)
        else:
            try:
                with tx.attempt():
                    plan = _dated(tx, found, slot, occurrence.subject, occurrence.plan)
                    made.append(steps.add_plan(tx, plan.changed(fleet=fleet)))
            except (Invalid, NotFound, Refused) as error:
                problems.append(f"{occurrence.subject}: {error}".removeprefix(": "))
            else:
                schedules.add_occurrence(tx.db, found.id, occurrence.subject, slot, made[-1])
    return made + _report(tx, found, slot, problems)


def _at_work(tx: Transaction, task: Task) -> bool:
    """One that waits for a person holds up nothing."""
    ours = (task.runner or task.workflow or task.status is Status.RUNNING) and not task.status.ended
    return bool(ours) and all(question.kind is Ask.SLOW for question in in_the_way(tx, task.id))


def _dated(tx: Transaction, found: Schedule, slot: int, subject: str, plan: Plan) -> Plan:
    previous = schedules.last_occurrence(tx.db, found.id, subject, done=True)
    orders = replace(
        plan.draft.orders,
        slot=f"{found.local(slot):%Y-%m-%d %H:%M, %A}, {found.zone}",
        series=f"{found.id}/{subject}",
        reads=(previous.id,) if previous else (),
    )
    return plan.changed(orders=orders)


def _report(tx: Transaction, found: Schedule, slot: int, problems: list[str]) -> list[int]:
    """One task asks about what could not be made. It goes when the trouble does, or changes."""
    text = "\n".join([*problems[:20], *[f"And {len(problems) - 20:,} more."] * (len(problems) > 20), _MEND])
    if (last := schedules.last_occurrence(tx.db, found.id, _TROUBLE)) and not last.status.ended:
        if (question := questions.open_on(tx.db, last.id)) and question.text == text:
            return []
        control.cancel(tx, last.id)
    if not problems:
        return []
    task = create(tx, Draft(one_line(f"The schedule {found.name} could not start", tx.limits.title)), held=True)
    moves.ask(tx, task, Ask.FAILED, text, choices=["cancel"])
    schedules.add_occurrence(tx.db, found.id, _TROUBLE, slot, task.id)
    return [task.id]
