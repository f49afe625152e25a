"""A board in a file. No other code may open, copy or even read the database's files: that drops SQLite's locks."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

import apsw

from tasuki.domain.errors import Invalid, StorageError
from tasuki.store.database import DAMAGED, Database, Mode, marks

PATIENCE_MS = 600_000  # the largest import holds the write lock for minutes

_TROUBLES: dict[type[apsw.Error], str] = {
    apsw.FullError: "The disk is full. The change was not stored: free some space and try again",
    apsw.IOError: "The board could not be read or written. Check the disk and its free space, then try again",
    apsw.CantOpenError: "The board's database is missing or cannot be opened. Restore it, or check its permissions",
    apsw.ReadOnlyError: "The board's database is read-only. Check its permissions",
    apsw.BusyError: "Another process has kept the board locked for ten minutes. Stop it, then try again",
    apsw.CorruptError: DAMAGED,
    apsw.NotADBError: DAMAGED,
}


class Sqlite(Database):
    DIALECT: ClassVar = {"{identity}": "INTEGER PRIMARY KEY AUTOINCREMENT", "{bytes}": "BLOB"}

    def __init__(self, path: Path | None, *, create: bool = False) -> None:
        """Without a path, the database lives in memory."""
        super().__init__(str(path))
        flags = apsw.SQLITE_OPEN_READWRITE | (apsw.SQLITE_OPEN_CREATE if create else 0)
        with self._explained():
            # SQLite would take an emptied file for a new database, and delete the log that still holds data.
            if path and not create and path.exists() and not path.stat().st_size:
                raise apsw.CorruptError("the file is empty")
            self._connection = apsw.Connection(str(path or ":memory:"), flags=flags)
            self._connection.set_busy_timeout(PATIENCE_MS)
            for pragma in (
                "journal_mode=WAL",
                "synchronous=FULL",
                "fullfsync=ON",
                "mmap_size=0",
                "foreign_keys=ON",
            ):
                self._connection.execute(f"PRAGMA {pragma}").fetchall()

    def close(self) -> None:
        self._connection.close()

    def now(self) -> int:
        return time.time_ns() // 1_000_000

    @contextmanager
    def transaction(self, mode: Mode) -> Iterator[None]:
        with self._explained():
            self._connection.execute("BEGIN" if mode is Mode.READ else "BEGIN IMMEDIATE")
            try:
                yield
                self._connection.execute("COMMIT")
            finally:
                if self._connection.in_transaction:
                    with suppress(apsw.Error):
                        self._connection.execute("ROLLBACK")

    def release_savepoint(self, *, undo: bool) -> None:
        if self._connection.in_transaction:  # a full disk ends it
            self.rows("ROLLBACK TO attempt;" * undo + "RELEASE attempt")

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self._connection.execute(sql, values).fetchall()

    def stream(self, sql: str) -> Iterator[Any]:
        return self._connection.execute(sql)

    def load(self, table: str, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        try:
            self._connection.executemany(
                f"INSERT INTO {table} ({', '.join(names)}) VALUES ({marks(len(names))})", rows
            )
        except (
            apsw.ConstraintError,
            apsw.MismatchError,
            OverflowError,
            TypeError,
            UnicodeError,
        ) as error:
            raise Invalid(f"{error}.") from None

    def has_table(self, name: str) -> bool:
        return bool(
            self.value("SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?", name)
        )

    def verify(self) -> None:
        with self._explained():
            found = self.value("PRAGMA quick_check(1)")
        if found != "ok":
            raise self.damaged(" ".join(found.split()))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except tuple(_TROUBLES) as error:
            raise StorageError(f"{_TROUBLES[type(error)]} ({self.place}: {error}).") from error
