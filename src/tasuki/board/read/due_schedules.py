"""Finds the schedules that this host has to fire."""

from tasuki.board.transaction import Transaction, reads
from tasuki.domain.schedules import Schedule
from tasuki.store import schedules


@reads
def due_schedules(tx: Transaction) -> list[tuple[Schedule, int]]:
    """Return each schedule that is due here, with the time of its latest slot."""
    return [
        (schedule, schedule.latest_slot(tx.now))
        for schedule in schedules.due(tx.db, tx.now)
        if _fires_here(tx, schedule)
    ]


def next_schedule_time(tx: Transaction) -> int | None:
    """Return when this host next has to fire a schedule."""
    if not tx.db.shared:
        return schedules.next_due(tx.db)
    times = [
        schedule.next_at
        for schedule in schedules.list_all(tx.db)
        if schedule.next_at and _fires_here(tx, schedule)
    ]
    return min(times, default=None)


def _fires_here(tx: Transaction, schedule: Schedule) -> bool:
    """Leave a schedule to the host that has its files, for as long as that runs a dispatcher."""
    return tx.is_here(schedule.host) or not tx.runs_dispatcher(schedule.host)
