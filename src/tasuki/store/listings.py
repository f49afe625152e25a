"""Finding and counting tasks."""

import re
from typing import Any, Literal

from tasuki.domain.immutable import immutable
from tasuki.domain.states import Status
from tasuki.domain.tasks import Task
from tasuki.domain.tenants import tenant_name
from tasuki.domain.text import folded
from tasuki.store.database import Database, marks

_ENDED = "coalesce(ended_at, 9000000000000000)"  # word for word as in the indexes
Grouping = Literal["assignee", "tenant"]


@immutable
class Filter:
    statuses: tuple[Status, ...] = ()
    assignee: str | None = None  # "" is nobody; None is anybody
    tenant: str | None = None  # likewise
    search: str | None = None
    archived: bool = False
    fleet: int | None = None
    steps: bool = True


def find(db: Database, wanted: Filter, limit: int | None = None, offset: int = 0) -> list[Task]:
    """Unfinished tasks in the order they will run, then ended ones, latest first."""
    where, values = _where(wanted)
    rest = f"tasks WHERE {where} ORDER BY {_ENDED} DESC, priority DESC, id LIMIT ? OFFSET ?"
    return db.select(Task, rest, *values, 2**62 if limit is None else limit, offset)


def count(db: Database, wanted: Filter) -> dict[str, int]:
    """By status."""
    if wanted != Filter(wanted.statuses, archived=wanted.archived, steps=wanted.steps):
        where, values = _where(wanted)
        return dict(
            db.rows(f"SELECT status, count(*) FROM tasks WHERE {where} GROUP BY status", *values)
        )
    sql = "SELECT status, sum(amount) FROM tallies WHERE archived = ? AND step <= ? AND amount > 0 GROUP BY status"
    rows = db.rows(sql, wanted.archived, wanted.steps)
    return {
        status: amount for status, amount in rows if status in (wanted.statuses or list(Status))
    }


def count_by(db: Database, wanted: Filter, column: Grouping) -> dict[tuple[str, str], int]:
    """By that column and by status."""
    where, values = _where(wanted)
    sql = f"SELECT coalesce({column}, ''), status, count(*) FROM tasks WHERE {where} GROUP BY 1, 2"
    return {(name, status): amount for name, status, amount in db.rows(sql, *values)}


def count_all(db: Database, fleet: int | None = None) -> dict[str, int]:
    """By status, with the archived ones."""
    if fleet:
        sql = "SELECT status, count(*) FROM tasks WHERE fleet = ? AND part_of IS NULL GROUP BY status ORDER BY status"
        return dict(db.rows(sql, fleet))
    return dict(
        db.rows(
            "SELECT status, sum(amount) FROM tallies WHERE amount > 0 GROUP BY status ORDER BY status"
        )
    )


def count_done(db: Database, since: int, until: int) -> int:
    """Count the tasks that became done in this time, also those that were reopened later."""
    return int(
        db.value(
            "SELECT count(DISTINCT task) FROM completions WHERE at >= ? AND at < ?", since, until
        )
    )


def tally(db: Database, task: int, **changes: Any) -> None:
    """Before a task's status or `archived` is changed."""
    [(status, archived, step)] = db.rows(
        "SELECT status, archived, step FROM tasks WHERE id = ?", task
    )
    db.pending_tallies[status, archived, bool(step)] -= 1
    db.pending_tallies[
        changes.get("status", status), changes.get("archived", archived), bool(step)
    ] += 1


def write_tallies(db: Database) -> None:
    """Once a transaction: PostgreSQL slows down with every change of one row within it."""
    for kind, change in db.pending_tallies.items():
        if change:
            db.rows(
                """INSERT INTO tallies (status, archived, step, amount) VALUES (?, ?, ?, ?)
                   ON CONFLICT (status, archived, step) DO UPDATE SET amount = tallies.amount + excluded.amount""",
                *kind,
                change,
            )


def recount(db: Database) -> None:
    db.rows("DELETE FROM tallies")
    kind = "status, archived, CASE WHEN step IS NULL THEN 0 ELSE 1 END"
    db.rows(f"INSERT INTO tallies SELECT {kind}, count(*) FROM tasks GROUP BY 1, 2, 3")


def _where(wanted: Filter) -> tuple[str, list[Any]]:
    terms: list[tuple[str, list[Any]]] = [("archived = ?", [wanted.archived])]
    if wanted.statuses:
        terms.append((f"status IN ({marks(len(wanted.statuses))})", list(wanted.statuses)))
    for column, name in (("assignee", wanted.assignee), ("tenant", tenant_name(wanted.tenant))):
        if name is not None:
            terms.append((f"coalesce({column}, '') = ?", [name]))
    if wanted.fleet is not None:
        terms.append(("fleet = ? AND part_of IS NULL", [wanted.fleet]))
    if not wanted.steps:
        terms.append(("step IS NULL", []))
    terms += map(_holds, (wanted.search or "").split()[:50])
    return " AND ".join(term for term, _ in terms), [value for _, given in terms for value in given]


def _holds(typed: str) -> tuple[str, list[Any]]:
    """SQLite knows only the case of ASCII, so the word's other usual spellings are looked for too."""
    word = folded(typed[:500])
    wide = "".join(
        chr(ord(letter) + 0xFEE0) if "!" <= letter <= "~" else letter for letter in word.upper()
    )
    spellings = {typed[:500], word, word.capitalize(), word.upper(), wide}
    patterns = sorted(
        {"%" + re.sub("[!%_]", r"!\g<0>", one.encode().lower().decode()) + "%" for one in spellings}
    )
    title, body = (
        " OR ".join([f"lower({text}) LIKE lower(?) ESCAPE '!'"] * len(patterns))
        for text in ("title", "body")
    )
    number = int(word[1:]) if re.fullmatch("#[0-9]{1,18}", word) else 0
    in_body = f"SELECT 1 FROM texts WHERE texts.id = tasks.id AND ({body})"
    return f"(id = ? OR {title} OR EXISTS ({in_body}))", [number, *patterns, *patterns]
