"""Remembers, for each endpoint, the last event that it was told about."""

from collections.abc import Sequence

from tasuki.board.transaction import Transaction, reads, writes
from tasuki.domain.history import Cursor
from tasuki.store import cursors, history


@writes
def subscribe(tx: Transaction, names: Sequence[str], since: int) -> None:
    """Make these the endpoints of this host.

    A new endpoint hears of what has happened after the time `since`, and of what could not be
    delivered to an endpoint that it replaces. If several hosts name the same endpoint, the host
    that has it keeps it for as long as that host is present.
    """
    already_served = {
        cursor.name
        for cursor in cursors.list_all(tx.db)
        if tx.is_here(cursor.host) or tx.is_present(cursor.host)
    }

    start = history.last_event_before(tx.db, since)
    for cursor in list_subscriptions(tx):
        if cursor.name not in names:
            cursors.delete(tx.db, cursor.name)
            if cursor.error:
                start = min(start, cursor.event)

    for name in set(names) - already_served:
        cursors.insert(tx.db, name, start, tx.host)


@reads
def list_subscriptions(tx: Transaction) -> list[Cursor]:
    """Return the cursors of this host's endpoints."""
    return [cursor for cursor in cursors.list_all(tx.db) if tx.is_here(cursor.host)]


@writes
def advance_cursor(tx: Transaction, name: str, event: int, error: str | None = None) -> None:
    """Record that an endpoint has heard of everything up to `event`, and why not of more."""
    cursors.move(tx.db, name, event, error)
