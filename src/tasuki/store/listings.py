"""Finds and counts tasks.

The table `tallies` holds the number of tasks for each status, so that counting the whole board
does not get slower as it grows.
"""

import re
from typing import Any, Literal

from tasuki.domain.immutable import immutable
from tasuki.domain.states import Status
from tasuki.domain.tasks import Task
from tasuki.domain.tenants import tenant_name
from tasuki.domain.text import folded
from tasuki.store.database import NO_LIMIT, Database, placeholders

Grouping = Literal["assignee", "tenant"]
_Condition = tuple[str, list[Any]]  # This is a piece of SQL with its values.

# The indexes are only used if this is word for word as it is in them.
_ENDED_AT = "coalesce(ended_at, 9000000000000000)"
_MAX_SEARCH_WORDS = 50
_MAX_WORD_LENGTH = 500
_FULL_WIDTH_OFFSET = 0xFEE0  # In Unicode, a full-width letter is this far from its ASCII form.


@immutable
class Filter:
    """Which tasks a listing has."""

    statuses: tuple[Status, ...] = ()  # Without any, every status matches.
    assignee: str | None = None  # "" means nobody, and None means anybody.
    tenant: str | None = None  # "" means no tenant, and None means any.
    search: str | None = None  # Each of its words is in the title or the body, or is the id.
    archived: bool = False  # Either only the archived tasks match, or only the others.
    fleet: int | None = None
    steps: bool = True  # The steps of workflows match too.


def find(db: Database, wanted: Filter, limit: int | None = None, offset: int = 0) -> list[Task]:
    """Return unfinished tasks in the order in which they will run, then the latest ended ones."""
    if limit is None:
        limit = NO_LIMIT
    where, values = _where(wanted)
    query = f"tasks WHERE {where} ORDER BY {_ENDED_AT} DESC, priority DESC, id LIMIT ? OFFSET ?"
    return db.select(Task, query, *values, limit, offset)


def count(db: Database, wanted: Filter) -> dict[str, int]:
    """Count the matching tasks by status."""
    if wanted == Filter(wanted.statuses, archived=wanted.archived, steps=wanted.steps):
        return _count_from_tallies(db, wanted)
    where, values = _where(wanted)
    sql = f"SELECT status, count(*) FROM tasks WHERE {where} GROUP BY status"
    return dict(db.rows(sql, *values))


def _count_from_tallies(db: Database, wanted: Filter) -> dict[str, int]:
    sql = """SELECT status, sum(amount) FROM tallies
             WHERE archived = ? AND step <= ? AND amount > 0 GROUP BY status"""
    rows = db.rows(sql, wanted.archived, wanted.steps)
    statuses = wanted.statuses or tuple(Status)
    return {status: amount for status, amount in rows if status in statuses}


def count_by(db: Database, wanted: Filter, column: Grouping) -> dict[tuple[str, str], int]:
    """Count the matching tasks by a column and by status."""
    where, values = _where(wanted)
    sql = f"SELECT coalesce({column}, ''), status, count(*) FROM tasks WHERE {where} GROUP BY 1, 2"
    return {(name, status): amount for name, status, amount in db.rows(sql, *values)}


def count_all(db: Database, fleet: int | None = None) -> dict[str, int]:
    """Count the tasks of the board or of a fleet by status, with the archived ones."""
    if fleet:
        sql = """SELECT status, count(*) FROM tasks
                 WHERE fleet = ? AND part_of IS NULL GROUP BY status ORDER BY status"""
        return dict(db.rows(sql, fleet))
    sql = "SELECT status, sum(amount) FROM tallies WHERE amount > 0 GROUP BY status ORDER BY status"
    return dict(db.rows(sql))


def count_done(db: Database, since: int, until: int) -> int:
    """Count the tasks that became done in this time, also those that were reopened later."""
    sql = "SELECT count(DISTINCT task) FROM completions WHERE at >= ? AND at < ?"
    return int(db.value(sql, since, until))


def move_in_tallies(db: Database, task_id: int, changes: dict[str, Any]) -> None:
    """Move a task from one tally to another. Call it before the `changes` are stored."""
    sql = "SELECT status, archived, step FROM tasks WHERE id = ?"
    [(status, archived, step)] = db.rows(sql, task_id)
    new_status = changes.get("status", status)
    new_archived = changes.get("archived", archived)
    db.pending_tallies[status, archived, bool(step)] -= 1
    db.pending_tallies[new_status, new_archived, bool(step)] += 1


def write_tallies(db: Database) -> None:
    """Store the tallies once in a transaction: PostgreSQL slows down with each change of a row."""
    sql = """INSERT INTO tallies (status, archived, step, amount) VALUES (?, ?, ?, ?)
             ON CONFLICT (status, archived, step)
             DO UPDATE SET amount = tallies.amount + excluded.amount"""
    for (status, archived, is_step), change in db.pending_tallies.items():
        if change:
            db.rows(sql, status, archived, is_step, change)


def recount(db: Database) -> None:
    """Make the tallies again from the tasks."""
    db.rows("DELETE FROM tallies")
    sql = """INSERT INTO tallies
             SELECT status, archived, CASE WHEN step IS NULL THEN 0 ELSE 1 END, count(*)
             FROM tasks GROUP BY 1, 2, 3"""
    db.rows(sql)


def _where(wanted: Filter) -> _Condition:
    conditions: list[_Condition] = [("archived = ?", [wanted.archived])]
    if wanted.statuses:
        statuses = list(wanted.statuses)
        conditions.append((f"status IN ({placeholders(len(statuses))})", statuses))
    if wanted.assignee is not None:
        conditions.append(("coalesce(assignee, '') = ?", [wanted.assignee]))
    tenant = tenant_name(wanted.tenant)
    if tenant is not None:
        conditions.append(("coalesce(tenant, '') = ?", [tenant]))
    if wanted.fleet is not None:
        conditions.append(("fleet = ? AND part_of IS NULL", [wanted.fleet]))
    if not wanted.steps:
        conditions.append(("step IS NULL", []))
    if wanted.search:
        words = wanted.search.split()[:_MAX_SEARCH_WORDS]
        conditions += [_matches_word(word[:_MAX_WORD_LENGTH]) for word in words]

    all_values = []
    for _, values in conditions:
        all_values += values
    return " AND ".join(sql for sql, _ in conditions), all_values


def _matches_word(word: str) -> _Condition:
    """Match the tasks that have a word in their title or body, or whose id it is, such as "#12"."""
    task_id = 0
    id_match = re.fullmatch("#([0-9]{1,18})", folded(word))
    if id_match:
        task_id = int(id_match[1])

    patterns = sorted({_like_pattern(spelling) for spelling in _spellings(word)})
    in_title = " OR ".join("lower(title) LIKE lower(?) ESCAPE '!'" for _ in patterns)
    in_body = " OR ".join("lower(body) LIKE lower(?) ESCAPE '!'" for _ in patterns)
    sql = f"""(id = ? OR {in_title}
               OR EXISTS (SELECT 1 FROM texts WHERE texts.id = tasks.id AND ({in_body})))"""
    return sql, [task_id, *patterns, *patterns]


def _spellings(word: str) -> set[str]:
    """Return a word's usual spellings, because SQLite ignores only the case of ASCII letters."""
    lower = folded(word)
    upper = lower.upper()
    full_width = "".join(_full_width(character) for character in upper)
    return {word, lower, lower.capitalize(), upper, full_width}


def _full_width(character: str) -> str:
    if "!" <= character <= "~":
        return chr(ord(character) + _FULL_WIDTH_OFFSET)
    return character


def _like_pattern(text: str) -> str:
    # Bytes change only the case of ASCII, so spellings that SQLite finds alike become one pattern.
    lowered = text.encode().lower().decode()
    escaped = re.sub("[!%_]", r"!\g<0>", lowered)
    return f"%{escaped}%"
