"""Schedules, and the tasks that they have made."""

from typing import Any

from tasuki.domain.schedules import Schedule
from tasuki.domain.tasks import Task
from tasuki.store.database import Database


def insert(db: Database, **values: Any) -> int:
    return db.insert("schedules", **values)


def update(db: Database, schedule: int, **values: Any) -> None:
    db.update("schedules", schedule, **values)


def delete(db: Database, schedule: int) -> None:
    db.rows("DELETE FROM occurrences WHERE schedule = ?", schedule)
    db.rows("DELETE FROM schedules WHERE id = ?", schedule)


def every(db: Database) -> list[Schedule]:
    return db.select(Schedule, "schedules ORDER BY name")


def named(db: Database, name: str) -> Schedule | None:
    return db.first(Schedule, "schedules WHERE name = ?", name)


def due(db: Database, now: int) -> list[Schedule]:
    return db.select(Schedule, "schedules WHERE next_at <= ? ORDER BY next_at", now)


def next_due(db: Database) -> int | None:
    found: int | None = db.value("SELECT min(next_at) FROM schedules")
    return found


def add_occurrence(db: Database, schedule: int, subject: str, slot: int, task: int) -> None:
    db.rows(
        "INSERT INTO occurrences (schedule, subject, slot, task) VALUES (?, ?, ?, ?)",
        schedule,
        subject,
        slot,
        task,
    )


def last_occurrence(
    db: Database, schedule: int, subject: str, *, done: bool = False
) -> Task | None:
    among = (
        "tasks JOIN occurrences ON occurrences.task = tasks.id WHERE schedule = ? AND subject = ?"
    )
    wanted = "AND status = 'done'" * done
    return db.first(Task, f"{among} {wanted} ORDER BY slot DESC", schedule, subject)


def latest_tasks(db: Database, schedule: int) -> list[Task]:
    """Find the tasks of the last slot that made any, and each other subject's last task if it is unfinished."""
    last_slot = db.value(
        "SELECT slot FROM occurrences WHERE schedule = ? ORDER BY task DESC LIMIT 1", schedule
    )
    # It steps from one subject to the next in the index, so its cost does not grow with the number of slots.
    return db.select(
        Task,
        """tasks WHERE id IN (
               WITH RECURSIVE subjects (name) AS (
                   SELECT min(subject) FROM occurrences WHERE schedule = ?
                   UNION ALL SELECT (SELECT min(subject) FROM occurrences WHERE schedule = ? AND subject > name)
                   FROM subjects WHERE name IS NOT NULL)
               SELECT (SELECT task FROM occurrences WHERE schedule = ? AND subject = name ORDER BY slot DESC LIMIT 1)
               FROM subjects)
           AND (ended_at IS NULL OR (SELECT slot FROM occurrences WHERE schedule = ? AND task = tasks.id) = ?)""",
        *[schedule] * 4,
        last_slot or 0,
    )
