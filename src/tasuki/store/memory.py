"""The notes that profiles keep."""

from typing import Any

from tasuki.domain.memory import Note
from tasuki.store.database import Database


def insert(db: Database, **values: Any) -> int:
    return db.insert("notes", **values)


def update(db: Database, note: int, **values: Any) -> None:
    db.update("notes", note, **values)


def delete(db: Database, note: int) -> None:
    db.rows("DELETE FROM notes WHERE id = ?", note)


def get(db: Database, note: int) -> Note | None:
    return db.first(Note, "notes WHERE id = ?", note) if 0 < note < 2**63 else None


def of_profile(db: Database, profile: str, tenant: str | None) -> list[Note]:
    """The latest first. "" is no tenant; None is any."""
    among, values = ("", []) if tenant is None else ("AND tenant = ?", [tenant])
    return db.select(
        Note, f"notes WHERE profile = ? {among} ORDER BY written_at DESC, id DESC", profile, *values
    )
