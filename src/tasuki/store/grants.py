"""People's answers to what agents wanted to do."""

from tasuki.domain.history import Grant
from tasuki.store.database import Database


def insert(db: Database, profile: str, wish: str, task: int | None, *, allowed: bool) -> None:
    db.insert("grants", profile=profile, wish=wish, task=task, allowed=allowed)


def find(db: Database, profile: str, wish: str, task: int) -> Grant | None:
    """One for the task comes before one for always."""
    among = "grants WHERE profile = ? AND wish = ? AND"
    own = db.first(Grant, f"{among} task = ?", profile, wish, task)
    return own or db.first(Grant, f"{among} task IS NULL", profile, wish)


def standing(db: Database, profile: str) -> list[Grant]:
    return db.select(Grant, "grants WHERE profile = ? AND task IS NULL ORDER BY id", profile)


def delete(db: Database, grant: int) -> None:
    db.rows("DELETE FROM grants WHERE id = ?", grant)


def clear(db: Database, profile: str, task: int) -> None:
    db.rows("DELETE FROM grants WHERE profile = ? AND task = ?", profile, task)
