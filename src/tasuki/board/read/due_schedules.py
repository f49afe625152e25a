"""Finds the schedules that this host has to fire."""

from tasuki.board.transaction import Transaction, reads
from tasuki.domain.hosts import Service
from tasuki.domain.schedules import Schedule
from tasuki.store import schedules


@reads
def due_schedules(tx: Transaction) -> list[tuple[Schedule, int]]:
    return [
        (found, found.latest_slot(tx.now))
        for found in schedules.due(tx.db, tx.now)
        if _is_ours(tx, found)
    ]


def next_schedule_time(tx: Transaction) -> int | None:
    if not tx.db.shared:
        return schedules.next_due(tx.db)
    return min(
        (
            found.next_at
            for found in schedules.every(tx.db)
            if found.next_at and _is_ours(tx, found)
        ),
        default=None,
    )


def _is_ours(tx: Transaction, found: Schedule) -> bool:
    """The host that it was added on has its files, and so fires it for as long as it runs a dispatcher."""
    dispatches = any(
        host.name == found.host and host.service is not Service.RAY for host in tx.present_hosts
    )
    return tx.is_here(found.host) or not dispatches
