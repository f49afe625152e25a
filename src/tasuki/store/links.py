"""Stores which tasks come after which.

Each link holds the state of its dependency, so that finding the unfinished ones needs no join.
That state is `OPEN`, or the status with which the dependency ended.
"""

from tasuki.domain.states import Status
from tasuki.domain.tasks import Task
from tasuki.store.database import NO_LIMIT, Database

OPEN = "open"


def insert(db: Database, task_id: int, dependency_id: int) -> None:
    """Link two tasks, unless they are linked already."""
    sql = """INSERT INTO links (task, dependency, state)
             SELECT ?, id, CASE WHEN ended_at IS NULL THEN 'open' ELSE status END
             FROM tasks WHERE id = ?
             ON CONFLICT DO NOTHING"""
    db.rows(sql, task_id, dependency_id)


def delete(db: Database, task_id: int, dependency_id: int) -> bool:
    """Delete a link, and return whether there was one."""
    sql = "DELETE FROM links WHERE task = ? AND dependency = ? RETURNING task"
    return bool(db.rows(sql, task_id, dependency_id))


def update_states(db: Database, dependency_id: int, status: Status) -> list[int]:
    """Note on its links that a task has ended or was reopened, and return its dependants."""
    state = status if status.ended else OPEN
    sql = "UPDATE links SET state = ? WHERE dependency = ? RETURNING task"
    return sorted(db.column(sql, state, dependency_id))


def dependencies(db: Database, task_id: int) -> list[int]:
    """Return the tasks that this one comes after."""
    return db.column("SELECT dependency FROM links WHERE task = ? ORDER BY dependency", task_id)


def in_state(db: Database, task_id: int, state: str, limit: int = NO_LIMIT) -> list[int]:
    """Return those of a task's dependencies that are open, done or cancelled."""
    sql = "SELECT dependency FROM links WHERE task = ? AND state = ? ORDER BY dependency LIMIT ?"
    return db.column(sql, task_id, state, limit)


def dependants(db: Database, task_id: int, limit: int) -> list[int]:
    """Return the tasks that come after this one."""
    sql = "SELECT task FROM links WHERE dependency = ? ORDER BY task LIMIT ?"
    return db.column(sql, task_id, limit)


def awaited_by(db: Database, task_id: int) -> list[int]:
    """Return what a task waits for directly: its dependencies and, for a workflow, its steps."""
    step_ids = db.column("SELECT id FROM tasks WHERE part_of = ? AND step IS NOT NULL", task_id)
    return dependencies(db, task_id) + step_ids


def code_sources(db: Database, task_id: int, repo: str, remote: str) -> list[Task]:
    """Find the nearest dependencies that worked in `repo`, or in another checkout of `remote`.

    The search goes on through dependencies that worked elsewhere or have saved nothing.
    """
    upstream = _upstream_through(
        "repo IS NULL OR (repo <> ? AND coalesce(remote, '-') <> ?) OR saved IS NULL"
    )
    query = f"""
        tasks JOIN workspaces ON workspaces.id = tasks.workspace
        WHERE (repo = ? OR remote = ?) AND tasks.id IN ({upstream} SELECT id FROM upstream)
        ORDER BY tasks.id"""
    return db.select(Task, query, repo, remote, task_id, repo, remote)


def upstream_in_folder(db: Database, task_id: int, path: str) -> list[int]:
    """Find the nearest workspaces in the user's folder `path` that a task comes after.

    The search goes on through dependencies that worked elsewhere.
    """
    upstream = _upstream_through("workspaces.path <> ?")
    sql = f"""{upstream}
        SELECT workspaces.id FROM upstream
            JOIN tasks ON tasks.id = upstream.id
            JOIN workspaces ON workspaces.id = tasks.workspace
        WHERE workspaces.path = ?"""
    return db.column(sql, task_id, path, path)


def _upstream_through(condition: str) -> str:
    """Return the SQL for `upstream`: a task's dependencies, and theirs where `condition` holds.

    Its parameters are the task's id, and then those of the condition.
    """
    return f"""
        WITH RECURSIVE upstream (id) AS (
            SELECT dependency FROM links WHERE task = ?
            UNION SELECT links.dependency FROM upstream
                JOIN tasks ON tasks.id = upstream.id
                JOIN workspaces ON workspaces.id = tasks.workspace
                JOIN links ON links.task = upstream.id
            WHERE {condition})"""
