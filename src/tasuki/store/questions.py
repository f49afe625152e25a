"""Questions."""

from typing import Any

from tasuki.domain.history import Question
from tasuki.store.database import Database


def insert(db: Database, **values: Any) -> int:
    return db.insert("questions", **values)


def close(db: Database, question: int, now: int, choice: str | None, note: str | None) -> None:
    db.update("questions", question, closed_at=now, choice=choice, note=note)


def get(db: Database, question: int) -> Question:
    return db.select(Question, "questions WHERE id = ?", question)[0]


def open_on(db: Database, task: int) -> Question | None:
    return db.first(Question, "questions WHERE task = ? AND closed_at IS NULL", task)


def open_about(db: Database, meter: str) -> Question | None:
    return db.first(
        Question, "questions WHERE subject = ? AND closed_at IS NULL AND kind = 'cap'", meter
    )


def inbox(db: Database, limit: int | None, offset: int) -> list[Question]:
    rest = "questions WHERE closed_at IS NULL ORDER BY task LIMIT ? OFFSET ?"
    return db.select(Question, rest, 2**62 if limit is None else limit, offset)


def count_open(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM questions WHERE closed_at IS NULL"))


def answered(db: Database, task: int) -> list[Question]:
    return db.select(
        Question,
        "questions WHERE task = ? AND (choice IS NOT NULL OR note IS NOT NULL) ORDER BY id",
        task,
    )


def expiring(db: Database) -> list[Question]:
    return db.select(
        Question, "questions WHERE closed_at IS NULL AND expires_at IS NOT NULL ORDER BY expires_at"
    )


def in_the_way(db: Database, task: int) -> list[Question]:
    """The open questions of a task, of its steps, and of whatever those still wait for."""
    if not db.value("SELECT 1 FROM questions WHERE closed_at IS NULL LIMIT 1"):
        return []
    return db.select(
        Question,
        """questions WHERE closed_at IS NULL AND task IN (
               WITH RECURSIVE awaited (id) AS (
                   SELECT id FROM tasks WHERE id = ?
                   UNION SELECT coalesce(links.dependency, steps.id) FROM awaited
                       LEFT JOIN links ON links.task = awaited.id AND links.state = 'open'
                       LEFT JOIN tasks AS steps ON steps.part_of = awaited.id AND steps.step IS NOT NULL
                   WHERE coalesce(links.dependency, steps.id) IS NOT NULL)
               SELECT id FROM awaited)
           ORDER BY id""",
        task,
    )
