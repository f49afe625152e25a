"""Dependencies."""

from tasuki.domain.states import Status
from tasuki.domain.tasks import Task
from tasuki.store.database import Database

OPEN = "open"


def insert(db: Database, task: int, dependency: int) -> None:
    db.rows(
        """INSERT INTO links (task, dependency, state)
           SELECT ?, id, CASE WHEN ended_at IS NULL THEN 'open' ELSE status END FROM tasks WHERE id = ?
           ON CONFLICT DO NOTHING""",
        task,
        dependency,
    )


def delete(db: Database, task: int, dependency: int) -> bool:
    return bool(
        db.rows(
            "DELETE FROM links WHERE task = ? AND dependency = ? RETURNING task", task, dependency
        )
    )


def follow(db: Database, dependency: int, status: Status) -> list[int]:
    """Note on its links that a task ended or reopened, and return its dependants."""
    state = status if status.ended else OPEN
    return sorted(
        db.column(
            "UPDATE links SET state = ? WHERE dependency = ? RETURNING task", state, dependency
        )
    )


def after(db: Database, task: int) -> list[int]:
    return db.column("SELECT dependency FROM links WHERE task = ? ORDER BY dependency", task)


def in_state(db: Database, task: int, state: str, limit: int = 2**62) -> list[int]:
    sql = "SELECT dependency FROM links WHERE task = ? AND state = ? ORDER BY dependency LIMIT ?"
    return db.column(sql, task, state, limit)


def awaited_by(db: Database, task: int) -> list[int]:
    """What a task waits for directly: its dependencies and, for a workflow, its steps."""
    steps = db.column("SELECT id FROM tasks WHERE part_of = ? AND step IS NOT NULL", task)
    return after(db, task) + steps


def code_sources(db: Database, task: int, repo: str, remote: str) -> list[Task]:
    """The nearest dependencies that worked in `repo`, or another checkout of `remote`, looking through the others."""
    return db.select(
        Task,
        """tasks JOIN workspaces ON workspaces.id = tasks.workspace
           WHERE (repo = ? OR remote = ?) AND tasks.id IN (
               WITH RECURSIVE upstream (id) AS (
                   SELECT dependency FROM links WHERE task = ?
                   UNION SELECT links.dependency FROM upstream
                       JOIN tasks ON tasks.id = upstream.id
                       JOIN workspaces ON workspaces.id = tasks.workspace
                       JOIN links ON links.task = upstream.id
                   WHERE repo IS NULL OR (repo <> ? AND coalesce(remote, '-') <> ?) OR saved IS NULL)
               SELECT id FROM upstream)
           ORDER BY tasks.id""",
        repo,
        remote,
        task,
        repo,
        remote,
    )


def dependants(db: Database, task: int, limit: int) -> list[int]:
    return db.column(
        "SELECT task FROM links WHERE dependency = ? ORDER BY task LIMIT ?", task, limit
    )
