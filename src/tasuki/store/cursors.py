"""Stores how far each reader of the events has come."""

from tasuki.domain.history import Cursor
from tasuki.store.database import Database


def list_all(db: Database) -> list[Cursor]:
    return db.select(Cursor, "cursors ORDER BY name")


def insert(db: Database, name: str, event_id: int, host: str) -> None:
    """Add a cursor. If one of that name exists, it keeps its place and passes to this host."""
    sql = """INSERT INTO cursors (name, event, host) VALUES (?, ?, ?)
             ON CONFLICT (name) DO UPDATE SET host = excluded.host"""
    db.rows(sql, name, event_id, host)


def move(db: Database, name: str, event_id: int, error: str | None) -> None:
    """Record the last event that a reader has dealt with, and why it has not got further."""
    db.rows("UPDATE cursors SET event = ?, error = ? WHERE name = ?", event_id, error, name)


def delete(db: Database, name: str) -> None:
    db.rows("DELETE FROM cursors WHERE name = ?", name)
