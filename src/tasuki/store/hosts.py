"""Stores the hosts that take a shared board's runs, and the caps that they have in common."""

import json

from tasuki.domain.hosts import Host
from tasuki.store.codec import to_column
from tasuki.store.database import Database, placeholders


def put(db: Database, host: Host) -> None:
    """Insert a host, or replace the one of that name."""
    values = vars(host)
    assignments = ", ".join(f"{name} = excluded.{name}" for name in values)
    sql = f"""INSERT INTO hosts ({", ".join(values)}) VALUES ({placeholders(len(values))})
              ON CONFLICT (name) DO UPDATE SET {assignments}"""
    db.rows(sql, *map(to_column, values.values()))


def present_after(db: Database, time: int) -> list[Host]:
    """Return the hosts that did not yet count as gone at this time."""
    return db.select(Host, "hosts WHERE until > ? ORDER BY name", time)


def folder(db: Database, name: str) -> str | None:
    """Return the path of the board's folder on a host."""
    path: str | None = db.value("SELECT folder FROM hosts WHERE name = ?", name)
    return path


def adopt(db: Database, name: str) -> None:
    """Give this host the paths and schedules of a board that was not shared before."""
    sql = """UPDATE tasks SET lane = ? || lane WHERE lane <> ''
             AND workspace IN (SELECT id FROM workspaces WHERE home = '' AND kind <> 'scratch')"""
    db.rows(sql, f"{name}+")
    db.rows("UPDATE workspaces SET home = ? WHERE home = ''", name)
    db.rows("UPDATE workspaces SET host = ? WHERE host = ''", name)
    db.rows("UPDATE schedules SET host = ? WHERE host = ''", name)


def caps(db: Database) -> dict[str, float]:
    """Return the caps that hold for all hosts, by the names of their settings."""
    return dict(json.loads(db.value("SELECT caps FROM board")))


def set_caps(db: Database, values: dict[str, float]) -> None:
    db.rows("UPDATE board SET caps = ?", json.dumps(values))
