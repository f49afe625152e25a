"""Finds a board's database, or creates it."""

import os
from contextlib import closing, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from tasuki.domain.errors import ProgramFailed
from tasuki.host import folders
from tasuki.host.folders import BoardFolder
from tasuki.store import schema
from tasuki.store.database import Database, Interrupted, Mode
from tasuki.store.sqlite import Sqlite

if TYPE_CHECKING:
    from tasuki.store.postgres import Postgres


def open_database(
    folder: BoardFolder, *, create: bool, timeout: float
) -> tuple[Database, BoardFolder] | None:
    """Return a board's database and its folder, or None if there is no such board.

    The folder of a shared board is known only once its database is open.
    """
    if folder.url:
        return _open_shared(folder, create=create, timeout=timeout)

    if create and not folder.path.exists():
        _create_local(folder)
    if not folder.path.exists():
        return None
    return Sqlite(folder.database), folder


def empty_database() -> Database:
    """Return an empty board in memory, to stand in for one that does not exist."""
    db = Sqlite(None, create=True)
    with db.transaction(Mode.WRITE):
        schema.create(db)
    return db


def names(folder: BoardFolder) -> list[str]:
    """List all boards in the same home, or on the same server, as this one."""
    if folder.url:
        with closing(_connect(folder)) as db:
            return db.boards()

    # A name with "@" is this host's folder of a shared board.
    paths = (folder.home / "boards").glob("[!.]*")
    return sorted(path.name for path in paths if path.is_dir() and "@" not in path.name)


def _open_shared(
    folder: BoardFolder, *, create: bool, timeout: float
) -> tuple[Database, BoardFolder] | None:
    db = _connect(folder)
    db.timeout = timeout
    while True:
        with suppress(Interrupted):
            if folder.name in db.boards():
                folder = replace(folder, uid=schema.upgrade(db))
                folder.make()
                return db, folder
            if not create:
                db.close()
                return None
            _create_shared(db)


def _connect(folder: BoardFolder) -> "Postgres":
    try:
        from tasuki.store.postgres import Postgres
    except ImportError:
        raise ProgramFailed("board.postgres_not_installed", variable=folders.DATABASE) from None
    return Postgres(folder.url or "", folder.name)


def _create_shared(db: "Postgres") -> None:
    with db.transaction(Mode.WRITE):
        db.create_namespace()
        # Another process may have been first.
        if not db.has_table("board"):
            schema.create(db)


def _create_local(folder: BoardFolder) -> None:
    """Build the board's folder under a temporary name, and then rename it.

    The folder appears whole or not at all, so one without a database has lost it, and must not be
    taken for a new board.
    """
    import shutil

    folders.make_private(folder.home)
    temporary = folder.path.with_name(f".{os.urandom(6).hex()}")
    temporary.mkdir(mode=0o700)
    try:
        db = Sqlite(temporary / folder.database.name, create=True)
        with closing(db), db.transaction(Mode.WRITE):
            schema.create(db)
        # The rename fails if another process was first.
        with suppress(OSError):
            temporary.rename(folder.path)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)
