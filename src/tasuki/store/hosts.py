"""The hosts that take a shared board's runs, and the caps that they have in common."""

import json

from tasuki.domain.hosts import Host
from tasuki.store.codec import to_column
from tasuki.store.database import Database, marks


def put(db: Database, host: Host) -> None:
    values = vars(host)
    changes = ", ".join(f"{name} = excluded.{name}" for name in values)
    sql = f"INSERT INTO hosts ({', '.join(values)}) VALUES ({marks(len(values))}) ON CONFLICT (name) DO UPDATE SET"
    db.rows(f"{sql} {changes}", *map(to_column, values.values()))


def present_after(db: Database, time: int) -> list[Host]:
    return db.select(Host, "hosts WHERE until > ? ORDER BY name", time)


def folder(db: Database, name: str) -> str | None:
    found: str | None = db.value("SELECT folder FROM hosts WHERE name = ?", name)
    return found


def adopt(db: Database, name: str) -> None:
    """What a board of one host holds is that host's."""
    anchored = "SELECT id FROM workspaces WHERE home = '' AND kind <> 'scratch'"
    db.rows(
        f"UPDATE tasks SET lane = ? || lane WHERE lane <> '' AND workspace IN ({anchored})",
        f"{name}+",
    )
    for table, column in (("workspaces", "home"), ("workspaces", "host"), ("schedules", "host")):
        db.rows(f"UPDATE {table} SET {column} = ? WHERE {column} = ''", name)


def caps(db: Database) -> dict[str, float]:
    return dict(json.loads(db.value("SELECT caps FROM board")))


def set_caps(db: Database, values: dict[str, float]) -> None:
    db.rows("UPDATE board SET caps = ?", json.dumps(values))
