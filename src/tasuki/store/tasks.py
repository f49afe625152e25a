"""Tasks, their texts and their workspaces."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tasuki.domain.states import Status
from tasuki.domain.tasks import Task, Workspace
from tasuki.store.database import Database, marks


@dataclass(frozen=True)
class Filter:
    statuses: tuple[Status, ...] = ()
    assignee: str | None = None
    tenant: str | None = None  # "" is no tenant; None is any
    search: str | None = None
    archived: bool = False
    fleet: int | None = None


def next_id(db: Database) -> int:
    return int(db.value("SELECT coalesce(max(id), 0) + 1 FROM tasks"))


def insert(db: Database, task: Task, lane: str | None, body: str) -> None:
    db.insert("tasks", **vars(task), lane=lane)
    db.insert("texts", id=task.id, body=body)


def update(db: Database, task: int, **values: Any) -> None:
    db.update("tasks", task, **values)


def get(db: Database, task: int) -> Task | None:
    return db.first(Task, "tasks WHERE id = ?", task) if 0 < task < 2**63 else None


def by_key(db: Database, key: str, tenant: str | None) -> int | None:
    found: int | None = db.value("SELECT id FROM tasks WHERE key = ? AND coalesce(tenant, '') = ?", key, tenant or "")
    return found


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
    equal = db.first(Task, f"{among} AND priority = ? AND id > ? ORDER BY id", lane, *busy, after.priority, after.id)
    return equal or db.first(Task, f"{among} AND priority < ? ORDER BY priority DESC, id", lane, *busy, after.priority)


def find(db: Database, wanted: Filter, limit: int | None) -> tuple[list[Task], int]:
    """Unfinished tasks in the order they will run, then ended ones, latest first; and how many were left out."""
    terms: list[tuple[str, list[Any]]] = [("archived = ?", [wanted.archived])]
    if wanted.statuses:
        terms.append((f"status IN ({marks(len(wanted.statuses))})", list(wanted.statuses)))
    if wanted.assignee is not None:
        terms.append(("assignee = ?", [wanted.assignee]))
    if wanted.tenant is not None:
        terms.append(("coalesce(tenant, '') = ?", [wanted.tenant]))
    if wanted.fleet is not None:
        terms.append(("fleet = ? AND part_of IS NULL", [wanted.fleet]))
    for word in (wanted.search or "").split():
        pattern = "%" + word.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"
        like = "LIKE lower(?) ESCAPE '!'"
        in_body = f"SELECT 1 FROM texts WHERE texts.id = tasks.id AND lower(body) {like}"
        terms.append((f"(lower(title) {like} OR EXISTS ({in_body}))", [pattern, pattern]))
    where = " AND ".join(term for term, _ in terms)
    values = [value for _, given in terms for value in given]
    found: list[Task] = []
    total = 0
    for group, order in (("ended_at IS NULL", "priority DESC, id"), ("ended_at IS NOT NULL", "ended_at DESC, id DESC")):
        rest = f"tasks WHERE {group} AND {where}"
        room = 2**62 if limit is None else limit - len(found)
        page = db.select(Task, f"{rest} ORDER BY {order} LIMIT ?", *values, room)
        total += len(page) if len(page) < room else db.value(f"SELECT count(*) FROM {rest}", *values)
        found += page
    return found, total - len(found)


def count_by_status(db: Database, fleet: int | None = None) -> dict[str, int]:
    among, values = ("WHERE fleet = ? AND part_of IS NULL", [fleet]) if fleet else ("", [])
    return dict(db.rows(f"SELECT status, count(*) FROM tasks {among} GROUP BY status", *values))


def any_in_fleet(db: Database, fleet: int, states: list[Status]) -> bool:
    sql = f"SELECT 1 FROM tasks WHERE fleet = ? AND status IN ({marks(len(states))}) AND part_of IS NULL LIMIT 1"
    return bool(db.value(sql, fleet, *states))


def count_by_assignee(db: Database) -> dict[tuple[str, str], int]:
    """Of the unfinished tasks, by profile and status."""
    rows = db.rows("SELECT assignee, status, count(*) FROM tasks WHERE ended_at IS NULL GROUP BY assignee, status")
    return {(assignee, status): amount for assignee, status, amount in rows}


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


def insert_workspace(db: Database, workspace: Workspace) -> None:
    db.insert("workspaces", **vars(workspace))


def update_workspace(db: Database, workspace: int, **values: Any) -> None:
    db.update("workspaces", workspace, **values)


def landed_as(db: Database, commit: str) -> list[int]:
    return db.column("SELECT id FROM workspaces WHERE landed_as = ?", commit)


def workspace(db: Database, owner: int) -> Workspace:
    return db.select(Workspace, "workspaces WHERE id = ?", owner)[0]
