"""Applies the numbered migrations. A board's format is the number of the last one applied."""

import os
from pathlib import Path

from tasuki.domain.errors import StorageError
from tasuki.domain.messages import Message
from tasuki.domain.tenants import INVISIBLE
from tasuki.store.database import Database, Mode

_FOLDER = Path(__file__).parent / "migrations"
MIGRATIONS = sorted(path for path in _FOLDER.iterdir() if path.suffix == ".sql")


def create(db: Database, stored: int | None = None) -> None:
    """Create the tables in the open transaction, in the current format or in `stored`."""
    _apply(db, MIGRATIONS[:stored])
    uid = os.urandom(4).hex()
    db.rows("INSERT INTO board (uid, format) VALUES (?, ?)", uid, stored or len(MIGRATIONS))


def upgrade(db: Database) -> str:
    """Bring the board to the current format, and return its uid."""
    with db.transaction(Mode.READ):
        uid, stored = _uid_and_format(db)
    if stored < len(MIGRATIONS):
        with db.transaction(Mode.WRITE):
            _, stored = _uid_and_format(db)  # Another process may have been first.
            _apply(db, MIGRATIONS[stored:])
            db.rows("UPDATE board SET format = ?", len(MIGRATIONS))
    return uid


def is_newer(db: Database) -> bool:
    """Say whether a later version of Tasuki has upgraded the board since it was opened."""
    return bool(db.value("SELECT format FROM board") > len(MIGRATIONS))


def renew_tokens(db: Database) -> None:
    """Give a copy's live runs new tokens, so that the copy never kills the original's processes."""
    for run_id in db.column("SELECT id FROM runs WHERE outcome IS NULL"):
        db.update("runs", run_id, token=os.urandom(20).hex())


def _uid_and_format(db: Database) -> tuple[str, int]:
    rows = []
    if db.has_table("board"):
        rows = db.rows("SELECT uid, format FROM board")
    if not rows:
        raise db.damaged(Message("storage.no_board"))
    uid, stored = rows[0]
    if stored > len(MIGRATIONS):
        raise StorageError("storage.newer_format", stored=stored, known=len(MIGRATIONS))
    return uid, stored


def _apply(db: Database, migrations: list[Path]) -> None:
    for migration in migrations:
        sql = migration.read_text("utf-8")
        sql = sql.replace("{invisible}", f"'{INVISIBLE}'")
        for placeholder, text in db.DIALECT.items():
            sql = sql.replace(placeholder, text)
        db.rows(sql)
