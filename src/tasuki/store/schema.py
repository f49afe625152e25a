"""Numbered migrations. The board's format is the number of the last one applied."""

import os
from pathlib import Path

from tasuki.domain.errors import StorageError
from tasuki.domain.tenants import INVISIBLE
from tasuki.store.database import Database, Mode

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))


def create(db: Database, stored: int | None = None) -> None:
    """Within a transaction. `stored` is an earlier format, for data that is to be migrated."""
    _apply(db, MIGRATIONS[:stored])
    db.rows(
        "INSERT INTO board (uid, format) VALUES (?, ?)",
        os.urandom(4).hex(),
        stored or len(MIGRATIONS),
    )


def upgrade(db: Database) -> str:
    """Bring the board to the current format, and return its uid."""
    with db.transaction(Mode.READ):
        uid, stored = _identity(db)
    if stored < len(MIGRATIONS):
        with db.transaction(Mode.WRITE):
            _apply(
                db, MIGRATIONS[_identity(db)[1] :]
            )  # asked again: another process may have been first
            db.rows("UPDATE board SET format = ?", len(MIGRATIONS))
    return uid


def renew_tokens(db: Database) -> None:
    """In a copy of a board, so that it does not kill the original's live runs."""
    for run in db.column("SELECT id FROM runs WHERE outcome IS NULL"):
        db.update("runs", run, token=os.urandom(20).hex())


def _identity(db: Database) -> tuple[str, int]:
    rows = db.rows("SELECT uid, format FROM board") if db.has_table("board") else []
    if not rows:
        raise db.damaged("it holds no board")
    uid, stored = rows[0]
    if stored > len(MIGRATIONS):
        raise StorageError(
            f"This board was written by a newer Tasuki (format {stored}; this one reads up to {len(MIGRATIONS)}). "
            "Upgrade Tasuki to open it."
        )
    return uid, stored


def _apply(db: Database, migrations: list[Path]) -> None:
    for migration in migrations:
        sql = migration.read_text("utf-8")
        sql = sql.replace("{invisible}", f"'{INVISIBLE}'")
        for token, meaning in db.DIALECT.items():
            sql = sql.replace(token, meaning)
        db.rows(sql)
