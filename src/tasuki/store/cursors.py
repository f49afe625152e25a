"""How far each reader of the events has come."""

from tasuki.domain.history import Cursor
from tasuki.store.database import Database


def every(db: Database) -> list[Cursor]:
    return db.select(Cursor, "cursors ORDER BY name")


def insert(db: Database, name: str, event: int) -> None:
    db.rows("INSERT INTO cursors (name, event) VALUES (?, ?)", name, event)


def move(db: Database, name: str, event: int, error: str | None) -> None:
    db.rows("UPDATE cursors SET event = ?, error = ? WHERE name = ?", event, error, name)


def delete(db: Database, name: str) -> None:
    db.rows("DELETE FROM cursors WHERE name = ?", name)
