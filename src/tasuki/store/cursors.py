"""How far each reader of the events has come."""

from tasuki.domain.history import Cursor
from tasuki.store.database import Database


def every(db: Database) -> list[Cursor]:
    return db.select(Cursor, "cursors ORDER BY name")


def insert(db: Database, name: str, event: int, host: str) -> None:
    """Or else the one of that name passes to this host."""
    sql = "INSERT INTO cursors (name, event, host) VALUES (?, ?, ?) ON CONFLICT (name) DO UPDATE SET host = excluded.host"
    db.rows(sql, name, event, host)


def move(db: Database, name: str, event: int, error: str | None) -> None:
    db.rows("UPDATE cursors SET event = ?, error = ? WHERE name = ?", event, error, name)


def delete(db: Database, name: str) -> None:
    db.rows("DELETE FROM cursors WHERE name = ?", name)
