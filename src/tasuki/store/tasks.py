"""Tasks, their texts and their workspaces."""

from collections.abc import Iterator
from typing import Any

from tasuki.domain.states import Status
from tasuki.domain.tasks import Task
from tasuki.domain.workspaces import WorkspaceRecord
from tasuki.store import listings
from tasuki.store.codec import by_stored_name
from tasuki.store.database import Database, marks


def next_id(db: Database) -> int:
    return int(db.value("SELECT coalesce(max(id), 0) + 1 FROM tasks"))


def insert(db: Database, task: Task, lane: str | None, body: str) -> None:
    db.insert("tasks", **by_stored_name(Task, vars(task)), lane=lane)
    db.insert("texts", id=task.id, body=body)
    db.pending_tallies[task.status, task.archived, bool(task.step)] += 1


def update(db: Database, task: int, **values: Any) -> None:
    if "status" in values or "archived" in values:
        listings.tally(db, task, **values)
    if (
        "config" in values and "kind" not in values
    ):  # In a row of format 1, the old config says the kind.
        values["kind"] = db.select(Task, "tasks WHERE id = ?", task)[0].kind
    db.update("tasks", task, **by_stored_name(Task, values))
    if values.get("status") == Status.DONE:
        db.rows(
            """INSERT INTO completions (at, task) SELECT ended_at, id FROM tasks WHERE id = ? AND step IS NULL
               ON CONFLICT DO NOTHING""",
            task,
        )


def get(db: Database, task: int) -> Task | None:
    return db.first(Task, "tasks WHERE id = ?", task) if 0 < task < 2**63 else None


def by_key(db: Database, key: str, tenant: str | None) -> int | None:
    found: int | None = db.value(
        "SELECT id FROM tasks WHERE key = ? AND coalesce(tenant, '') = ?", key, tenant or ""
    )
    return found


def by_key_alone(db: Database, key: str) -> int | None:
    found: int | None = db.value("SELECT min(id) FROM tasks WHERE key = ?", key)
    return found


def page(db: Database, after: int, limit: int) -> list[Task]:
    return db.select(Task, "tasks WHERE id > ? ORDER BY id LIMIT ?", after, limit)


def count(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM tasks"))


def body(db: Database, task: int) -> str:
    return str(db.value("SELECT body FROM texts WHERE id = ?", task))


def reason(db: Database, task: int) -> str:
    return db.value("SELECT reason FROM texts WHERE id = ?", task) or ""


def update_texts(db: Database, task: int, **values: str | None) -> None:
    db.update("texts", task, **values)


def parts(db: Database, task: int) -> list[Task]:
    return db.select(Task, "tasks WHERE part_of = ? ORDER BY id", task)


def family(db: Database, task: int) -> list[int]:
    """The task and everything that is part of it, at any depth."""
    return db.column(
        """WITH RECURSIVE family (id) AS (
               SELECT id FROM tasks WHERE id = ?
               UNION SELECT tasks.id FROM family JOIN tasks ON tasks.part_of = family.id)
           SELECT id FROM family ORDER BY id""",
        task,
    )


def due(db: Database, now: int) -> list[Task]:
    return db.select(Task, "tasks WHERE wake_at <= ? ORDER BY wake_at", now)


def next_wake(db: Database) -> int | None:
    found: int | None = db.value("SELECT min(wake_at) FROM tasks WHERE wake_at IS NOT NULL")
    return found


def any_backing_off(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM tasks WHERE wake_at IS NOT NULL AND failures > 0 LIMIT 1"))


def lanes(db: Database) -> Iterator[str]:
    """The lanes with ready tasks that a dispatcher can run, at one look-up each."""
    lane = ""
    while lane := db.value("SELECT min(lane) FROM tasks WHERE status = 'ready' AND lane > ?", lane):
        yield lane


def next_ready(db: Database, lane: str, after: Task | None, busy: list[str]) -> Task | None:
    """A lane's next task to run, other than those that would work in a busy folder."""
    among = "tasks WHERE status = 'ready' AND lane = ?"
    if busy:
        among += f" AND (SELECT path FROM workspaces WHERE workspaces.id = workspace) NOT IN ({marks(len(busy))})"
    if not after:
        return db.first(Task, f"{among} ORDER BY priority DESC, id", lane, *busy)
    equal = db.first(
        Task,
        f"{among} AND priority = ? AND id > ? ORDER BY id",
        lane,
        *busy,
        after.priority,
        after.id,
    )
    return equal or db.first(
        Task, f"{among} AND priority < ? ORDER BY priority DESC, id", lane, *busy, after.priority
    )


def any_in_fleet(db: Database, fleet: int, states: list[Status]) -> bool:
    sql = f"SELECT 1 FROM tasks WHERE fleet = ? AND status IN ({marks(len(states))}) AND part_of IS NULL LIMIT 1"
    return bool(db.value(sql, fleet, *states))


def workflows_in(db: Database, repo: str, limit: int) -> list[Task]:
    """Unfinished ones first, then the latest."""
    return db.select(
        Task,
        """tasks JOIN workspaces ON workspaces.id = tasks.id
           WHERE workflow IS NOT NULL AND part_of IS NULL AND repo = ?
           ORDER BY ended_at IS NOT NULL, tasks.id DESC LIMIT ?""",
        repo,
        limit,
    )


def latest_repos(db: Database) -> list[str]:
    found = db.column("SELECT repo FROM workspaces ORDER BY id DESC LIMIT 200")
    return list(dict.fromkeys(filter(None, found)))


def insert_workspace(db: Database, workspace: WorkspaceRecord) -> None:
    db.insert("workspaces", **by_stored_name(WorkspaceRecord, vars(workspace)))


def update_workspace(db: Database, workspace: int, **values: Any) -> None:
    db.update("workspaces", workspace, **by_stored_name(WorkspaceRecord, values))


def unpushed_workspaces(db: Database, host: str) -> list[int]:
    """Find a host's workspaces whose last push failed. Clean-up took the compacted ones off the remote."""
    return db.column(
        """SELECT id FROM workspaces WHERE host = ? AND remote IS NOT NULL AND saved <> coalesce(pushed, '')
           AND saved <> coalesce(compacted, '')""",
        host,
    )


def to_compact(db: Database) -> list[WorkspaceRecord]:
    return db.select(
        WorkspaceRecord, "workspaces WHERE saved <> coalesce(compacted, '') ORDER BY id"
    )


def unsent_starts(db: Database) -> list[str]:
    return db.column(
        """SELECT DISTINCT head FROM workspaces JOIN tasks ON tasks.id = workspaces.id
           WHERE remote IS NOT NULL AND pushed IS NULL AND ended_at IS NULL"""
    )


def landed_as(db: Database, commit: str) -> list[int]:
    return db.column("SELECT id FROM workspaces WHERE landed_as = ?", commit)


def workspace(db: Database, owner: int) -> WorkspaceRecord:
    return db.select(WorkspaceRecord, "workspaces WHERE id = ?", owner)[0]
