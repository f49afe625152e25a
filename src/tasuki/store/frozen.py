"""Values that never change once stored, kept once per content."""

import zlib
from typing import TypeVar

from tasuki.store.codec import from_json, to_column
from tasuki.store.database import Database

T = TypeVar("T")


def put(db: Database, value: object, variables: tuple[str, ...] = ()) -> int:
    data = to_column(value)
    digest = zlib.crc32(data.encode())
    for name in variables:
        db.rows("INSERT INTO variables (name) VALUES (?) ON CONFLICT DO NOTHING", name)
    known: int | None = db.value(
        "SELECT id FROM frozen WHERE digest = ? AND data = ?", digest, data
    )
    return known or db.insert("frozen", digest=digest, data=data)


def get(db: Database, cls: type[T], row: int) -> T:
    return from_json(cls, db.value("SELECT data FROM frozen WHERE id = ?", row))


def variables(db: Database) -> list[str]:
    return db.column("SELECT name FROM variables")
