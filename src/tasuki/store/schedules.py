"""Stores schedules, and the tasks that they have made.

A slot is a time at which a schedule fires. In each slot it makes one task for each subject, such
as a row of a fleet.
"""

from typing import Any

from tasuki.domain.schedules import Schedule
from tasuki.domain.tasks import Task
from tasuki.store.codec import by_stored_name
from tasuki.store.database import Database


def insert(db: Database, **values: Any) -> int:
    return db.insert("schedules", **by_stored_name(Schedule, values))


def update(db: Database, schedule_id: int, **values: Any) -> None:
    db.update("schedules", schedule_id, **values)


def delete(db: Database, schedule_id: int) -> None:
    """Delete a schedule. Its tasks stay."""
    db.rows("DELETE FROM occurrences WHERE schedule = ?", schedule_id)
    db.rows("DELETE FROM schedules WHERE id = ?", schedule_id)


def list_all(db: Database) -> list[Schedule]:
    return db.select(Schedule, "schedules ORDER BY name")


def named(db: Database, name: str) -> Schedule | None:
    return db.first(Schedule, "schedules WHERE name = ?", name)


def due(db: Database, now: int) -> list[Schedule]:
    return db.select(Schedule, "schedules WHERE next_at <= ? ORDER BY next_at", now)


def next_due(db: Database) -> int | None:
    """Return the next time at which any schedule fires."""
    time: int | None = db.value("SELECT min(next_at) FROM schedules")
    return time


def add_occurrence(db: Database, schedule_id: int, subject: str, slot: int, task_id: int) -> None:
    """Record the task that a schedule has made for a subject in a slot."""
    sql = "INSERT INTO occurrences (schedule, subject, slot, task) VALUES (?, ?, ?, ?)"
    db.rows(sql, schedule_id, subject, slot, task_id)


def last_occurrence(
    db: Database, schedule_id: int, subject: str, *, done: bool = False
) -> Task | None:
    """Return the latest task for a subject or, with `done`, the latest that is done."""
    query = """tasks JOIN occurrences ON occurrences.task = tasks.id
               WHERE schedule = ? AND subject = ?"""
    if done:
        query += " AND status = 'done'"
    return db.first(Task, f"{query} ORDER BY slot DESC", schedule_id, subject)


def latest_tasks(db: Database, schedule_id: int) -> list[Task]:
    """Find the tasks of the last slot that made any.

    For every other subject, its last task is included if that is unfinished.
    """
    sql = "SELECT slot FROM occurrences WHERE schedule = ? ORDER BY task DESC LIMIT 1"
    last_slot = db.value(sql, schedule_id) or 0

    # This steps from one subject to the next in the index, so more slots do not make it slower.
    query = """
        tasks WHERE id IN (
            WITH RECURSIVE subjects (name) AS (
                SELECT min(subject) FROM occurrences WHERE schedule = ?
                UNION ALL
                SELECT (SELECT min(subject) FROM occurrences WHERE schedule = ? AND subject > name)
                FROM subjects WHERE name IS NOT NULL)
            SELECT (SELECT task FROM occurrences WHERE schedule = ? AND subject = name
                    ORDER BY slot DESC LIMIT 1)
            FROM subjects)
        AND (ended_at IS NULL
             OR (SELECT slot FROM occurrences WHERE schedule = ? AND task = tasks.id) = ?)"""
    return db.select(Task, query, schedule_id, schedule_id, schedule_id, schedule_id, last_slot)
