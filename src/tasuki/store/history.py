"""Comments, attachments and events."""

from typing import Any

from tasuki.domain.history import Attachment, Comment, Event
from tasuki.store.database import Database, marks


def add_comment(db: Database, **values: Any) -> int:
    return db.insert("comments", **values)


def comments(db: Database, task: int) -> list[Comment]:
    return db.select(Comment, "comments WHERE task = ? ORDER BY id", task)


def add_attachment(db: Database, **values: Any) -> int:
    return db.insert("attachments", **values)


def attachments(db: Database, task: int) -> list[Attachment]:
    return db.select(Attachment, "attachments WHERE task = ? ORDER BY id", task)


def content(db: Database, attachment: int) -> bytes:
    return bytes(db.value("SELECT content FROM attachments WHERE id = ?", attachment))


def add_event(db: Database, **values: Any) -> None:
    db.insert("events", **values)


def last_event_before(db: Database, time: int) -> int:
    return int(db.value("SELECT id FROM events WHERE at < ? ORDER BY id DESC LIMIT 1", time) or 0)


def events(db: Database, tasks: list[int] | None, after: int, limit: int) -> list[Event]:
    among = "" if tasks is None else f"task IN ({marks(len(tasks))}) AND"
    return db.select(
        Event, f"events WHERE {among} id > ? ORDER BY id LIMIT ?", *tasks or (), after, limit
    )


def last_event(db: Database) -> int:
    return int(db.value("SELECT max(id) FROM events") or 0)
