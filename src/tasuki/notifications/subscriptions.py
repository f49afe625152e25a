"""Remembers, for each endpoint, the last event that it was told about."""

from collections.abc import Sequence

from tasuki.board.transaction import Transaction, reads, writes
from tasuki.domain.history import Cursor
from tasuki.store import cursors, history


@writes
def subscribe(tx: Transaction, names: Sequence[str], since: int) -> None:
    """A new endpoint hears of what has happened `since`, and of what was held back for one that it replaces.

    Where several hosts name one, the host that has it keeps it for as long as it is there.
    """
    known = [
        cursor
        for cursor in cursors.every(tx.db)
        if tx.is_here(cursor.host) or tx.is_present(cursor.host)
    ]
    gone = [cursor for cursor in list_subscriptions(tx) if cursor.name not in names]
    for cursor in gone:
        cursors.delete(tx.db, cursor.name)
    start = min(
        [
            history.last_event_before(tx.db, since),
            *(cursor.event for cursor in gone if cursor.error),
        ]
    )
    for name in set(names) - {cursor.name for cursor in known}:
        cursors.insert(tx.db, name, start, tx.host)


@reads
def list_subscriptions(tx: Transaction) -> list[Cursor]:
    return [cursor for cursor in cursors.every(tx.db) if tx.is_here(cursor.host)]


@writes
def advance_cursor(tx: Transaction, name: str, event: int, error: str | None = None) -> None:
    cursors.move(tx.db, name, event, error)
