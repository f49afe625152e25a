"""People's answers to what agents wanted to do."""

from tasuki.domain.permissions import Grant, Permission
from tasuki.store.codec import to_column
from tasuki.store.database import Database


def subject_for(permission: Permission) -> str:
    """Return the subject of the question about a permission. The grant is stored under it."""
    return str(to_column(permission))


def insert(db: Database, profile: str, subject: str, task: int | None, *, allowed: bool) -> None:
    db.insert("grants", profile=profile, wish=subject, task=task, allowed=allowed)


def find(db: Database, profile: str, permission: Permission, task: int) -> Grant | None:
    """Find the answer for this task, or else one that holds for all tasks."""
    for_task = db.select(Grant, "grants WHERE profile = ? AND task = ? ORDER BY id", profile, task)
    for grant in [*for_task, *standing(db, profile)]:
        if grant.permission == permission:
            return grant
    return None


def standing(db: Database, profile: str) -> list[Grant]:
    return db.select(Grant, "grants WHERE profile = ? AND task IS NULL ORDER BY id", profile)


def delete(db: Database, grant: int) -> None:
    db.rows("DELETE FROM grants WHERE id = ?", grant)


def clear(db: Database, profile: str, task: int) -> None:
    db.rows("DELETE FROM grants WHERE profile = ? AND task = ?", profile, task)
