"""Stores the notes that profiles keep."""

from typing import Any

from tasuki.domain.memory import Note
from tasuki.store.database import Database


def insert(db: Database, **values: Any) -> int:
    return db.insert("notes", **values)


def update(db: Database, note_id: int, **values: Any) -> None:
    db.update("notes", note_id, **values)


def delete(db: Database, note_id: int) -> None:
    db.rows("DELETE FROM notes WHERE id = ?", note_id)


def get(db: Database, note_id: int) -> Note | None:
    return db.get(Note, "notes", note_id)


def of_profile(db: Database, profile: str, tenant: str | None) -> list[Note]:
    """Return a profile's notes, the latest first. A `tenant` of "" means none, and None any."""
    order = "ORDER BY written_at DESC, id DESC"
    if tenant is None:
        return db.select(Note, f"notes WHERE profile = ? {order}", profile)
    return db.select(Note, f"notes WHERE profile = ? AND tenant = ? {order}", profile, tenant)
