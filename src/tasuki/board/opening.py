"""Finding a board's database, or making it."""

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
    """None if there is no such board. A shared one's folder is known only once it is open."""
    if not folder.url:
        if create and not folder.path.exists():
            _create(folder)
        return (Sqlite(folder.database), folder) if folder.path.exists() else None
    db = _postgres(folder)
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
            with db.transaction(Mode.WRITE):
                db.make_room()
                if not db.has_table("board"):  # another process may have been first
                    schema.create(db)


def stand_in() -> Database:
    """An empty board that keeps nothing."""
    db = Sqlite(None, create=True)
    with db.transaction(Mode.WRITE):
        schema.create(db)
    return db


def names(folder: BoardFolder) -> list[str]:
    """Of all the boards beside this one."""
    if not folder.url:
        return sorted(
            path.name
            for path in (folder.home / "boards").glob("[!.]*")
            if path.is_dir() and "@" not in path.name
        )
    with closing(_postgres(folder)) as db:
        return db.boards()


def _postgres(folder: BoardFolder) -> "Postgres":
    try:
        from tasuki.store.postgres import Postgres
    except ImportError:
        raise ProgramFailed(
            f"{folders.DATABASE} needs the extra: run `pipx install --force '.[postgres]'` in the clone."
        ) from None
    return Postgres(folder.url or "", folder.name)


def _create(folder: BoardFolder) -> None:
    """The folder appears whole or not at all, so one without a database is a loss and never a fresh start."""
    import shutil

    folders.make_private(folder.home)
    draft = folder.path.with_name(f".{os.urandom(6).hex()}")
    draft.mkdir(mode=0o700)
    try:
        with (
            closing(Sqlite(draft / folder.database.name, create=True)) as db,
            db.transaction(Mode.WRITE),
        ):
            schema.create(db)
        with suppress(OSError):  # another process was first
            draft.rename(folder.path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
