"""Runs and their transcripts."""

from typing import Any

from tasuki.domain.run_facts import NO_FACTS
from tasuki.domain.runs import Entry, Run
from tasuki.store.database import Database


def insert(db: Database, **values: Any) -> int:
    return db.insert("runs", facts=NO_FACTS, **values)


def update(db: Database, run: int, **values: Any) -> None:
    db.update("runs", run, **values)


def get(db: Database, run: int) -> Run | None:
    return db.first(Run, "runs WHERE id = ?", run) if 0 < run < 2**63 else None


def lock(db: Database, run: int) -> None:
    """Until the transaction ends, against writes aside."""
    if db.row_lock:
        db.rows(f"SELECT 1 FROM runs WHERE id = ? {db.row_lock}", run)


def with_expired_lease(db: Database, now: int) -> list[Run]:
    return db.select(
        Run, f"runs WHERE outcome IS NULL AND lease_until <= ? ORDER BY task {db.row_lock}", now
    )


def of_task(db: Database, task: int) -> list[Run]:
    return db.select(Run, "runs WHERE task = ? ORDER BY id", task)


def latest(db: Database, task: int) -> Run | None:
    return db.first(Run, "runs WHERE task = ? ORDER BY id DESC", task)


def live(db: Database) -> list[Run]:
    return db.select(Run, "runs WHERE outcome IS NULL ORDER BY task")


def live_of(db: Database, task: int) -> Run | None:
    return db.first(Run, "runs WHERE task = ? AND outcome IS NULL", task)


def completed_by(db: Database, profile: str, tenant: str, limit: int) -> list[Run]:
    among = "runs WHERE outcome = 'completed' AND profile = ? AND tenant = ?"
    return db.select(Run, f"{among} ORDER BY id DESC LIMIT ?", profile, tenant, limit)


def report(db: Database, run: int) -> str:
    return str(db.value("SELECT report FROM runs WHERE id = ?", run))


def totals(db: Database, since: int) -> list[Any]:
    """Return rows of profile, outcome, runs, tokens, cost, whether any cost is an estimate, total and longest time.

    A run that started earlier adds only what it has spent since then.
    """
    return db.rows(
        """SELECT profile, outcome, count(*), sum(tokens), sum(cost_usd), max(cost_estimated),
                  sum(ended_at - started_at), max(ended_at - started_at)
           FROM runs WHERE started_at >= ? GROUP BY profile, outcome
           UNION ALL SELECT profile, outcome, 0, 0, sum(charges.cost_usd), max(cost_estimated), 0, 0
           FROM charges JOIN runs ON runs.id = charges.run WHERE at >= ? AND started_at < ? GROUP BY profile, outcome
           ORDER BY 1, 2""",
        since,
        since,
        since,
    )


def append_entry(db: Database, run: int, at: int, entry: Entry) -> int:
    return db.insert("transcripts", run=run, at=at, kind=entry.kind, text=entry.text)


def rewrite_entry(db: Database, entry: int, text: str) -> None:
    db.update("transcripts", entry, text=text)


def drop_entries(db: Database, run: int, first: int, last: int) -> None:
    db.rows("DELETE FROM transcripts WHERE run = ? AND id BETWEEN ? AND ?", run, first, last)


def last_actions(db: Database, task: int, limit: int) -> list[Entry]:
    """What a task's agents last said and did, in order."""
    among = "transcripts WHERE run IN (SELECT id FROM runs WHERE task = ?) AND kind IN ('agent', 'tool')"
    return db.select(Entry, f"{among} ORDER BY id DESC LIMIT ?", task, limit)[::-1]


def transcript(db: Database, run: int, after: int, limit: int) -> list[Entry]:
    return db.select(
        Entry, "transcripts WHERE run = ? AND id > ? ORDER BY id LIMIT ?", run, after, limit
    )


def transcript_page(db: Database, run: int, before: int, limit: int) -> list[Entry]:
    return db.select(
        Entry, "transcripts WHERE run = ? AND id < ? ORDER BY id DESC LIMIT ?", run, before, limit
    )[::-1]


def spent_beneath(db: Database, task: int) -> tuple[float | None, bool]:
    """By a task and all that is part of it; and whether some of that is an estimate."""
    [(cost, estimated)] = db.rows(
        """WITH RECURSIVE family (id) AS (
               SELECT id FROM tasks WHERE id = ?
               UNION ALL SELECT tasks.id FROM family JOIN tasks ON tasks.part_of = family.id)
           SELECT sum(cost_usd), max(cost_estimated) FROM runs WHERE task IN (SELECT id FROM family)""",
        task,
    )
    return cost, bool(estimated)


def charge(db: Database, run: int, at: int, cost_usd: float) -> None:
    db.rows(
        """INSERT INTO charges (at, run, cost_usd) VALUES (?, ?, ?)
           ON CONFLICT (at, run) DO UPDATE SET cost_usd = charges.cost_usd + excluded.cost_usd""",
        at,
        run,
        cost_usd,
    )


def spent_between(db: Database, since: int, until: int) -> float:
    return float(
        db.value(
            "SELECT coalesce(sum(cost_usd), 0) FROM charges WHERE at >= ? AND at < ?", since, until
        )
    )


def started_between(db: Database, since: int, until: int) -> int:
    return int(
        db.value("SELECT count(*) FROM runs WHERE started_at >= ? AND started_at < ?", since, until)
    )
