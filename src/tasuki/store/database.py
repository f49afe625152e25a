"""What the queries need of a database. Their SQL is written once, with `?` for values."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from enum import Enum
from typing import Any, ClassVar, TypeVar

from tasuki.domain.errors import StorageError
from tasuki.store import format_1
from tasuki.store.codec import columns, row_reader, to_column

T = TypeVar("T")
DAMAGED = "The board's database is damaged. Nothing was repaired or replaced: restore a backup"


class Mode(Enum):
    READ = "read"
    WRITE = (
        "write"  # one at a time on a board, so that events commit in order and no release is missed
    )
    OWN_ROWS = (
        "aside"  # a write to one run's or host's own rows, which need not wait for the others
    )


class Interrupted(StorageError):
    """Nothing of the transaction was stored, and it may be tried again."""

    def __init__(self, message: str, *, queueing: bool = False) -> None:
        super().__init__(message)
        self.queueing = queueing


class Database(ABC):
    DIALECT: ClassVar[dict[str, str]]  # for the migrations
    shared: ClassVar[bool] = False  # by several hosts
    timeout = 0.0  # seconds for which a lost server is waited for
    row_lock = ""  # after a SELECT, for rows that are also written aside

    def __init__(self, place: str) -> None:
        self.place = place  # for people, and without a password
        self.pending_tallies: Counter[tuple[str, int, int]] = (
            Counter()
        )  # by the open transaction, and not yet written

    @abstractmethod
    def transaction(self, mode: Mode) -> AbstractContextManager[None]: ...

    @abstractmethod
    def rows(self, sql: str, *values: Any) -> list[Any]: ...

    @abstractmethod
    def stream(self, sql: str) -> Iterator[Any]:
        """Rows in bounded memory. No other statement may run meanwhile."""

    @abstractmethod
    def load(self, table: str, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Many rows, with their own ids."""

    @abstractmethod
    def now(self) -> int: ...

    @abstractmethod
    def has_table(self, name: str) -> bool: ...

    @abstractmethod
    def release_savepoint(self, *, undo: bool) -> None:
        """Of the latest savepoint."""

    @abstractmethod
    def verify(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def announce(self, channels: set[str]) -> None:  # noqa: B027
        """To other hosts, when the transaction commits."""

    def listen(self, channel: str, ring: Callable[[], None]) -> Callable[[], None]:
        """To other hosts. Return what ends it."""
        return lambda: None

    def savepoint(self) -> None:
        self.rows("SAVEPOINT attempt")

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: Any) -> Any:
        return next(iter(self.column(sql, *values)), None)

    def select(self, cls: type[T], rest: str, *values: Any) -> list[T]:
        """`rest` is the statement after FROM, and begins with the table that `cls` is read from."""
        sql = f"SELECT {columns(cls, rest.split(maxsplit=1)[0])} FROM {rest}"  # type: ignore[arg-type]
        read = row_reader(cls)  # type: ignore[arg-type]
        return [read(format_1.complete(self, cls, row)) for row in self.rows(sql, *values)]

    def first(self, cls: type[T], rest: str, *values: Any) -> T | None:
        return next(iter(self.select(cls, rest + " LIMIT 1", *values)), None)

    def insert(self, table: str, /, **values: Any) -> int:
        sql = (
            f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks(len(values))}) RETURNING id"
        )
        return int(self.value(sql, *map(to_column, values.values())))

    def update(self, table: str, row: int, /, **values: Any) -> None:
        sql = f"UPDATE {table} SET {', '.join(f'{name} = ?' for name in values)} WHERE id = ?"
        self.rows(sql, *map(to_column, values.values()), row)

    def damaged(self, detail: str) -> StorageError:
        return StorageError(f"{DAMAGED} ({self.place}: {detail}).")


def marks(amount: int) -> str:
    return ", ".join("?" * amount)
