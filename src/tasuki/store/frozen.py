"""Stores values that never change, such as a task's profile. Equal values share one row."""

from typing import TypeVar

from tasuki.store.codec import from_json, to_column
from tasuki.store.database import Database

T = TypeVar("T")


def put(db: Database, value: object, variables: tuple[str, ...] = ()) -> int:
    """Store a value with the environment variables that it passes to runs, and return its id."""
    import zlib

    for name in variables:
        db.rows("INSERT INTO variables (name) VALUES (?) ON CONFLICT DO NOTHING", name)

    data = to_column(value)
    digest = zlib.crc32(data.encode())
    existing_id = db.value("SELECT id FROM frozen WHERE digest = ? AND data = ?", digest, data)
    if existing_id:
        return int(existing_id)
    return db.insert("frozen", digest=digest, data=data)


def get(db: Database, cls: type[T], frozen_id: int) -> T:
    return from_json(cls, db.value("SELECT data FROM frozen WHERE id = ?", frozen_id))


def having(db: Database, cls: type[T], key: str) -> list[T]:
    """Return the values that have a key which only this class has."""
    texts = db.column("SELECT data FROM frozen WHERE data LIKE ?", f'%"{key}":["%')
    return [from_json(cls, text) for text in texts]


def variables(db: Database) -> list[str]:
    """Return the names of the environment variables that any stored value passes to runs."""
    return db.column("SELECT name FROM variables")
