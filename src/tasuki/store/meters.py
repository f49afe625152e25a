"""How much of each cap is used, which runners are paused, and whose turn it is."""

from tasuki.store.database import Database


def read(db: Database, subject: str) -> tuple[float, float]:
    """What is used, and what people have added to the cap."""
    rows = db.rows("SELECT used, raised FROM meters WHERE subject = ?", subject)
    return rows[0] if rows else (0.0, 0.0)


def add(db: Database, subject: str, *, used: float = 0, raised: float = 0) -> None:
    db.rows(
        """INSERT INTO meters (subject, used, raised) VALUES (?, ?, ?) ON CONFLICT (subject)
           DO UPDATE SET used = meters.used + excluded.used, raised = meters.raised + excluded.raised""",
        subject,
        used,
        raised,
    )


def clear(db: Database, subject: str) -> None:
    db.rows("DELETE FROM meters WHERE subject = ?", subject)


def pause(db: Database, runner: str, until: int) -> None:
    db.rows(
        """INSERT INTO pauses (runner, resume_at) VALUES (?, ?)
           ON CONFLICT (runner) DO UPDATE SET resume_at = excluded.resume_at""",
        runner,
        until,
    )


def pauses(db: Database, now: int) -> dict[str, int]:
    return dict(db.rows("SELECT runner, resume_at FROM pauses WHERE resume_at > ?", now))


def last_turn(db: Database, fleet: int) -> int | None:
    found: int | None = db.value("SELECT at FROM turns WHERE fleet = ?", fleet)
    return found


def take_turn(db: Database, fleet: int, now: int) -> None:
    db.rows(
        "INSERT INTO turns (fleet, at) VALUES (?, ?) ON CONFLICT (fleet) DO UPDATE SET at = excluded.at",
        fleet,
        now,
    )
