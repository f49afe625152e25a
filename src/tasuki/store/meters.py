"""Stores how much of each cap is used, and whose turn it is."""

from tasuki.store.database import Database


def read(db: Database, subject: str) -> tuple[float, float]:
    """Return how much of a cap is used, and how much people have added to it."""
    rows = db.rows("SELECT used, raised FROM meters WHERE subject = ?", subject)
    if not rows:
        return 0.0, 0.0
    used, raised = rows[0]
    return used, raised


def add(db: Database, subject: str, *, used: float = 0, raised: float = 0) -> None:
    sql = """INSERT INTO meters (subject, used, raised) VALUES (?, ?, ?)
             ON CONFLICT (subject) DO UPDATE
             SET used = meters.used + excluded.used, raised = meters.raised + excluded.raised"""
    db.rows(sql, subject, used, raised)


def clear(db: Database, subject: str) -> None:
    db.rows("DELETE FROM meters WHERE subject = ?", subject)


def last_turn(db: Database, fleet: int) -> int | None:
    """Return when a task of this fleet was last started."""
    time: int | None = db.value("SELECT at FROM turns WHERE fleet = ?", fleet)
    return time


def take_turn(db: Database, fleet: int, now: int) -> None:
    """Record that a task of this fleet has been started."""
    sql = """INSERT INTO turns (fleet, at) VALUES (?, ?)
             ON CONFLICT (fleet) DO UPDATE SET at = excluded.at"""
    db.rows(sql, fleet, now)
