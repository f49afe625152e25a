"""Reads Hermes Kanban's database as it is at one moment, and writes nothing."""

from contextlib import closing
from pathlib import Path
from typing import Any

import apsw

from tasuki.domain.errors import Invalid

Rows = list[dict[str, Any]]
_TABLES = ("tasks", "task_links", "task_comments", "task_runs", "task_events", "task_attachments")


def read(path: Path) -> dict[str, Rows]:
    """By table. Columns go by name, since each version orders them differently."""
    log, before = path.with_name(f"{path.name}-wal"), path.stat().st_mtime_ns
    try:
        if (
            not log.exists()
        ):  # nobody has it open, and an ordinary reader would leave a log beside it
            found = _tables(path, "immutable=1")
            if not log.exists() and path.stat().st_mtime_ns == before:
                return found
        return _tables(path, "mode=ro")
    except apsw.Error as error:
        raise Invalid(f"it cannot be read as a kanban.db ({error}).") from None


def _tables(path: Path, how: str) -> dict[str, Rows]:
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    with closing(apsw.Connection(f"{path.as_uri()}?{how}", flags=flags)) as db:
        db.set_busy_timeout(60_000)
        db.execute("BEGIN")
        columns = {
            table: [
                name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", [table])
            ]
            for table in _TABLES
        }
        if not columns["task_links"]:
            raise Invalid("it is not a board of Hermes Kanban.")
        return {
            table: [
                dict(zip(names, row, strict=True))
                for row in db.execute(f"SELECT * FROM {table} ORDER BY rowid")
            ]
            if names
            else []
            for table, names in columns.items()
        }
