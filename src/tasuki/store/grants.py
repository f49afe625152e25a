"""Stores people's answers to agents' requests for permission."""

from tasuki.domain.permissions import Grant, Permission
from tasuki.store.codec import to_column
from tasuki.store.database import Database


def subject_for(permission: Permission) -> str:
    """Return the subject of the question about a permission. The grant is stored under it."""
    return str(to_column(permission))


def insert(db: Database, profile: str, subject: str, task_id: int | None, *, allowed: bool) -> None:
    """Store an answer for one task or, without a `task_id`, for all of the profile's."""
    db.insert("grants", profile=profile, wish=subject, task=task_id, allowed=allowed)


def find(db: Database, profile: str, permission: Permission, task_id: int) -> Grant | None:
    """Find the answer for this task, or else one that holds for all tasks."""
    query = "grants WHERE profile = ? AND task = ? ORDER BY id"
    for_task = db.select(Grant, query, profile, task_id)
    for grant in [*for_task, *standing(db, profile)]:
        if grant.permission == permission:
            return grant
    return None


def standing(db: Database, profile: str) -> list[Grant]:
    """Return the grants that hold for all of a profile's tasks."""
    return db.select(Grant, "grants WHERE profile = ? AND task IS NULL ORDER BY id", profile)


def delete(db: Database, grant_id: int) -> None:
    db.rows("DELETE FROM grants WHERE id = ?", grant_id)


def clear(db: Database, profile: str, task_id: int) -> None:
    """Delete the grants that hold only for this task."""
    db.rows("DELETE FROM grants WHERE profile = ? AND task = ?", profile, task_id)
