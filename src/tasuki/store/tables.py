"""A whole board, table by table: for backups, exports, and moving it to another database."""

from collections.abc import Iterator
from typing import Any

from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.history import Event, Question
from tasuki.domain.runs import Entry, Run
from tasuki.domain.schedules import Schedule
from tasuki.domain.tasks import Task
from tasuki.domain.workspaces import WorkspaceRecord
from tasuki.store import format_1, listings
from tasuki.store.codec import columns, row_reader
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
    "charges": "at, run",
    "completions": "at, task",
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


def kinds(db: Database, table: str) -> dict[str, type]:
    """Of its columns, which are the same in both databases."""
    if db.shared:
        among = "pg_attribute WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped"
        found = db.rows(
            f"SELECT attname, format_type(atttypid, NULL) FROM {among} ORDER BY attnum", table
        )
    else:
        found = db.rows("SELECT name, lower(type) FROM pragma_table_info(?)", table)
    return {
        name: {"text": str, "double precision": float, "blob": bytes, "bytea": bytes}.get(kind, int)
        for name, kind in found
    }


def check(db: Database) -> None:
    """That every row can be read as what it is."""
    nouns = {
        "tasks": Task,
        "workspaces": WorkspaceRecord,
        "runs": Run,
        "questions": Question,
        "events": Event,
        "transcripts": Entry,
        "schedules": Schedule,
    }
    for table, noun in nouns.items():
        for row, *cells in db.stream(f"SELECT id, {columns(noun, table)} FROM {table}"):
            try:
                row_reader(noun)(format_1.complete(db, noun, cells))
            except (ValueError, TypeError, KeyError, AttributeError) as error:
                raise Invalid(f"record {row} of {table} makes no sense ({error}).") from None


def require_empty(db: Database) -> None:
    if any(db.value(f"SELECT 1 FROM {table} LIMIT 1") for table in TABLES):
        raise Refused("a whole board can be put only on an empty one. Name a new one with --board.")


def rows(db: Database, table: str) -> Iterator[Any]:
    return db.stream(f"SELECT * FROM {table} ORDER BY {TABLES[table]}")


def copy(source: Database, target: Database) -> None:
    """Within a transaction on each."""
    require_empty(target)
    for table in TABLES:
        target.load(table, list(kinds(source, table)), rows(source, table))
    listings.recount(target)
