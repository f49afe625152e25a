"""A whole board, table by table: for backups, exports, and moving it to another database."""

from collections.abc import Iterator
from typing import Any

from tasuki.domain.errors import Refused
from tasuki.store import listings
from tasuki.store.database import Database

# Each after those that it refers to, with the columns that order it. The rest belong to one board's surroundings.
TABLES = {
    "frozen": "id",
    "variables": "name",
    "tasks": "id",
    "texts": "id",
    "links": "task, dependency",
    "workspaces": "id",
    "runs": "id",
    "transcripts": "id",
    "questions": "id",
    "comments": "id",
    "attachments": "id",
    "events": "id",
    "schedules": "id",
    "occurrences": "schedule, subject, slot",
    "turns": "fleet",
    "notes": "id",
    "grants": "id",
    "meters": "subject",
    "pauses": "runner",
}


def names(db: Database, table: str) -> list[str]:
    """Of its columns, which are the same in both databases."""
    if db.shared:
        among = "pg_attribute WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped"
        return db.column(f"SELECT attname FROM {among} ORDER BY attnum", table)
    return db.column("SELECT name FROM pragma_table_info(?)", table)


def rows(db: Database, table: str) -> Iterator[Any]:
    return db.stream(f"SELECT * FROM {table} ORDER BY {TABLES[table]}")


def copy(source: Database, target: Database) -> None:
    """Within a transaction on each."""
    if any(target.value(f"SELECT 1 FROM {table} LIMIT 1") for table in TABLES):
        raise Refused("A whole board can be put only on an empty one. Name a new one with --board.")
    for table in TABLES:
        target.load(table, names(source, table), rows(source, table))
    listings.recount(target)
