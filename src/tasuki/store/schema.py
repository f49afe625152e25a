"""Numbered migrations. The board's format is the number of the last one applied."""

import os
from pathlib import Path

from tasuki.domain.errors import StorageError
from tasuki.store.database import DIALECT, Database

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))


def create(db: Database) -> None:
    with db.transaction(write=True):
        _apply(db, MIGRATIONS)
        db.rows("INSERT INTO board (uid, format) VALUES (?, ?)", os.urandom(4).hex(), len(MIGRATIONS))


def upgrade(db: Database) -> str:
    """Bring the board to the current format, and return its uid."""
    with db.transaction(write=False):
        uid, stored = _identity(db)
    if stored < len(MIGRATIONS):
        with db.transaction(write=True):
            _apply(db, MIGRATIONS[_identity(db)[1] :])  # asked again: another process may have been first
            db.rows("UPDATE board SET format = ?", len(MIGRATIONS))
    return uid


def make_distinct(db: Database) -> None:
    """So that a restored copy neither overwrites the original's saved files nor kills its live runs."""
    with db.transaction(write=True):
        db.rows("UPDATE board SET uid = ?", os.urandom(4).hex())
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
        for token, meaning in DIALECT.items():
            sql = sql.replace(token, meaning)
        db.rows(sql)
