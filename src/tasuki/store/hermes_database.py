"""Reads Hermes Kanban's database as it is at one moment, and writes nothing."""

from contextlib import closing
from pathlib import Path
from typing import Any

import apsw

from tasuki.domain.errors import Invalid

Rows = list[dict[str, Any]]

_TABLES = ("tasks", "task_links", "task_comments", "task_runs", "task_events", "task_attachments")
_BUSY_TIMEOUT_MS = 60_000


def read(path: Path) -> dict[str, Rows]:
    """Return each table's rows. Columns go by name, since each version orders them differently."""
    log = path.with_name(f"{path.name}-wal")
    modified_at = path.stat().st_mtime_ns
    try:
        # Without a log nobody has the database open, and an ordinary reader would leave one behind.
        if not log.exists():
            tables = _read_tables(path, "immutable=1")
            # What was read is only whole if nobody has opened the database in the meantime.
            if not log.exists() and path.stat().st_mtime_ns == modified_at:
                return tables
        return _read_tables(path, "mode=ro")
    except apsw.Error as error:
        raise Invalid("storage.unreadable_hermes_board", detail=error) from None


def _read_tables(path: Path, uri_query: str) -> dict[str, Rows]:
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    with closing(apsw.Connection(f"{path.as_uri()}?{uri_query}", flags=flags)) as db:
        db.set_busy_timeout(_BUSY_TIMEOUT_MS)
        db.execute("BEGIN")
        if not _column_names(db, "task_links"):
            raise Invalid("storage.not_a_hermes_board")
        return {table: _read_table(db, table) for table in _TABLES}


def _read_table(db: apsw.Connection, table: str) -> Rows:
    """Return a table's rows, or none if this version of Hermes has no such table."""
    names = _column_names(db, table)
    if not names:
        return []
    rows = db.execute(f"SELECT * FROM {table} ORDER BY rowid")
    return [dict(zip(names, row, strict=True)) for row in rows]


def _column_names(db: apsw.Connection, table: str) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", [table])]
