"""The connection. No other code may open, copy or even read the database's files: that drops SQLite's locks."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import apsw

from tasuki.domain.errors import StorageError
from tasuki.store.codec import columns, row_reader, to_column

T = TypeVar("T")

DIALECT = {"{identity}": "INTEGER PRIMARY KEY AUTOINCREMENT", "{bytes}": "BLOB"}
PATIENCE_MS = 600_000  # the largest import holds the write lock for minutes

_DAMAGED = "The board's database is damaged. Nothing was repaired or replaced: restore a backup"
_TROUBLES: dict[type[apsw.Error], str] = {
    apsw.FullError: "The disk is full. The change was not stored: free some space and try again",
    apsw.IOError: "The board could not be read or written. Check the disk and its free space, then try again",
    apsw.CantOpenError: "The board's database is missing or cannot be opened. Restore it, or check its permissions",
    apsw.ReadOnlyError: "The board's database is read-only. Check its permissions",
    apsw.BusyError: "Another process has kept the board locked for ten minutes. Stop it, then try again",
    apsw.CorruptError: _DAMAGED,
    apsw.NotADBError: _DAMAGED,
}


class Database:
    def __init__(self, path: Path | None, *, create: bool = False) -> None:
        """Without a path, the database lives in memory."""
        self.path = path
        flags = apsw.SQLITE_OPEN_READWRITE | (apsw.SQLITE_OPEN_CREATE if create else 0)
        with self._explained():
            # SQLite would take an emptied file for a new database, and delete the log that still holds data.
            if path and not create and path.exists() and not path.stat().st_size:
                raise apsw.CorruptError("the file is empty")
            self._connection = apsw.Connection(str(path or ":memory:"), flags=flags)
            self._connection.set_busy_timeout(PATIENCE_MS)
            for pragma in ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "mmap_size=0", "foreign_keys=ON"):
                self._connection.execute(f"PRAGMA {pragma}").fetchall()

    def close(self) -> None:
        self._connection.close()

    def now(self) -> int:
        return time.time_ns() // 1_000_000

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[None]:
        with self._explained():
            self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield
                self._connection.execute("COMMIT")
            finally:
                if self._connection.in_transaction:
                    with suppress(apsw.Error):
                        self._connection.execute("ROLLBACK")

    def savepoint(self) -> None:
        self.rows("SAVEPOINT attempt")

    def release(self, *, undo: bool) -> None:
        if self._connection.in_transaction:  # a full disk ends it
            for statement in [*["ROLLBACK TO"] * undo, "RELEASE"]:
                self.rows(f"{statement} attempt")

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self._connection.execute(sql, values).fetchall()

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: Any) -> Any:
        return next(iter(self.column(sql, *values)), None)

    def select(self, cls: type[T], rest: str, *values: Any) -> list[T]:
        """`rest` is the statement after FROM, and begins with the table that `cls` is read from."""
        sql = f"SELECT {columns(cls, rest.split(maxsplit=1)[0])} FROM {rest}"  # type: ignore[arg-type]
        return list(map(row_reader(cls), self.rows(sql, *values)))  # type: ignore[arg-type]

    def first(self, cls: type[T], rest: str, *values: Any) -> T | None:
        return next(iter(self.select(cls, rest + " LIMIT 1", *values)), None)

    def insert(self, table: str, /, **values: Any) -> int:
        sql = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks(len(values))}) RETURNING id"
        return int(self.value(sql, *map(to_column, values.values())))

    def update(self, table: str, row: int, /, **values: Any) -> None:
        sql = f"UPDATE {table} SET {', '.join(f'{name} = ?' for name in values)} WHERE id = ?"
        self.rows(sql, *map(to_column, values.values()), row)

    def has_table(self, name: str) -> bool:
        return bool(self.value("SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?", name))

    def damaged(self, detail: str) -> StorageError:
        return StorageError(f"{_DAMAGED} ({self.path}: {detail}).")

    def verify(self) -> None:
        with self._explained():
            found = self.value("PRAGMA quick_check(1)")
        if found != "ok":
            raise self.damaged(" ".join(found.split()))

    def back_up(self, target: Path) -> None:
        """A consistent copy in one file, taken while others write."""
        with self._explained():
            self.rows("VACUUM INTO ?", str(target))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except tuple(_TROUBLES) as error:
            raise StorageError(f"{_TROUBLES[type(error)]} ({self.path}: {error}).") from error


def marks(amount: int) -> str:
    return ", ".join("?" * amount)
