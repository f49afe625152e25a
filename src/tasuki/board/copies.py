"""A whole board, to and from a file."""

from contextlib import closing
from pathlib import Path

from tasuki.board.connection import Transaction
from tasuki.store import schema, tables
from tasuki.store.database import Mode
from tasuki.store.sqlite import Sqlite


def back_up(tx: Transaction, target: Path) -> None:
    """As a board with a uid of its own, so that a restored copy does not overwrite the original's saved files."""
    target.write_bytes(b"")  # an interrupted attempt starts afresh
    with closing(Sqlite(target, create=True)) as copy, copy.transaction(Mode.WRITE):
        schema.create(copy)
        tables.copy(tx.db, copy)
        schema.renew_tokens(copy)
