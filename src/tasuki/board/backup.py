"""Copies a whole board to a backup or an export, and restores an export.

An export is a header, then one record for each row of each table, and last a record that counts
the others, so that a file that was cut short is noticed.
"""

import base64
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any

from tasuki.board.connection import Board
from tasuki.board.read.serializers import Document, outlines_of
from tasuki.board.transaction import Transaction, reads
from tasuki.domain.errors import Invalid
from tasuki.host import wakeups
from tasuki.store import hosts, runs, schema, tables, tasks
from tasuki.store.database import Database, Mode, RowRejected
from tasuki.store.sqlite import Sqlite

HEADER = "tasuki_format"  # An export's first record has this key.
Numbered = tuple[int, dict[str, Any]]  # This is a record with the number of its line.

_PAGE_SIZE = 200


@reads
def back_up(tx: Transaction, target: Path) -> None:
    """Copy the board into an SQLite file.

    The copy has a uid of its own, so that it never overwrites the original's saved files.
    """
    # An attempt that was interrupted starts again from an empty file.
    target.write_bytes(b"")
    with closing(Sqlite(target, create=True)) as copy, copy.transaction(Mode.WRITE):
        schema.create(copy)
        tables.copy(tx.db, copy)
        schema.renew_tokens(copy)


def export(board: Board) -> Iterator[dict[str, Any]]:
    """Yield the records of an export of the board as it is at one moment."""
    with board.transaction(Mode.READ) as tx:
        yield {HEADER: len(schema.MIGRATIONS)}
        count = 0
        for table in tables.TABLES:
            columns = list(tables.column_types(tx.db, table))
            for row in tables.rows(tx.db, table):
                yield _record_of(table, columns, row)
                count += 1
        yield {"records": count}


def _record_of(table: str, columns: list[str], row: Sequence[Any]) -> dict[str, Any]:
    record = {"table": table}
    for column, value in zip(columns, row, strict=True):
        if isinstance(value, bytes):
            record[column] = base64.b64encode(value).decode()
        else:
            record[column] = value
    if table == "runs":
        # Whoever has a run's token can write in its name.
        record["token"] = ""
    return record


def task_list(board: Board) -> Iterator[Document]:
    """Yield the outline of every task, with its body and its cost."""
    with board.transaction(Mode.READ) as tx:
        page = tasks.page(tx.db, 0, _PAGE_SIZE)
        while page:
            for outline in outlines_of(tx, page):
                body = tasks.body(tx.db, outline["id"])
                cost, _ = runs.spent_beneath(tx.db, outline["id"])
                yield outline | {"body": body, "cost_usd": cost}
            page = tasks.page(tx.db, page[-1].id, _PAGE_SIZE)


def restore(board: Board, records: Iterator[Numbered], *, dry_run: bool) -> int:
    """Put an export on an empty board, and return the number of its tasks.

    The records first go into a temporary board of the file's own format. That checks them, and is
    then migrated like any other board.
    """
    _, header = next(records)
    file_format = header[HEADER]
    if file_format not in range(1, len(schema.MIGRATIONS) + 1):
        raise Invalid("backup.unknown_format", format=repr(file_format))
    board.transact(Mode.READ, lambda tx: tables.require_empty(tx.db))

    parent_folder = None
    if board.exists:
        parent_folder = board.folder.path.parent
    with (
        tempfile.TemporaryDirectory(prefix=".", dir=parent_folder) as folder,
        closing(Sqlite(Path(folder, "db"), create=True)) as staging,
    ):
        with staging.transaction(Mode.WRITE):
            schema.create(staging, file_format)
            _Loader(staging).load(records)
        schema.upgrade(staging)

        with staging.transaction(Mode.WRITE):
            tables.check(staging)
            schema.renew_tokens(staging)
            if not dry_run:
                board.transact(Mode.WRITE, lambda tx: _copy_to_board(tx, staging))
            return tasks.count(staging)


def _copy_to_board(tx: Transaction, staging: Database) -> None:
    tables.copy(staging, tx.db)
    if tx.db.shared:
        hosts.adopt(tx.db, tx.host)
    tx.channels |= {wakeups.DISPATCHER, wakeups.WATCHER}


class _Loader:
    """Inserts the records of an export, and names the line of the first one that is wrong."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._line = 0  # The record that is being inserted is on this line.
        self._loaded = 0
        self._expected: object = None  # The last record gives this count.

    def load(self, records: Iterable[Numbered]) -> None:
        for table, group in groupby(records, key=_table_of):
            if isinstance(table, str) and table in tables.TABLES and self._expected is None:
                self._load_table(table, group)
            else:
                self._read_count(group)
        if self._expected != self._loaded:
            raise Invalid("backup.incomplete")

    def _load_table(self, table: str, records: Iterable[Numbered]) -> None:
        types = tables.column_types(self._db, table)
        try:
            self._db.load(table, list(types), self._rows(records, types))
        except RowRejected as error:
            raise Invalid("backup.row_rejected", line=self._line, error=error) from None

    def _rows(self, records: Iterable[Numbered], types: dict[str, type]) -> Iterator[list[Any]]:
        for line, record in records:
            self._line = line
            self._loaded += 1
            mismatched = (record.keys() - {"table"}) ^ types.keys()
            if mismatched:
                raise Invalid("backup.wrong_fields", line=line, field=min(mismatched))
            yield [self._cell(column, record[column], types[column]) for column in types]

    def _cell(self, column: str, value: Any, column_type: type) -> Any:
        try:
            return _convert(value, column_type)
        except (TypeError, ValueError):
            raise Invalid("backup.wrong_type", line=self._line, field=column) from None

    def _read_count(self, records: Iterable[Numbered]) -> None:
        for line, record in records:
            if self._expected is not None or record.keys() != {"records"}:
                raise Invalid("backup.stray_record", line=line)
            self._expected = record["records"]


def _table_of(numbered: Numbered) -> object:
    _, record = numbered
    return record.get("table")


def _convert(value: Any, column_type: type) -> Any:
    """Turn a value of JSON into that of a column, or raise a `TypeError` or a `ValueError`."""
    if column_type is bytes:
        return base64.b64decode(value, validate=True)
    if value is None or isinstance(value, column_type):
        return value
    if column_type is float and isinstance(value, int):
        return value
    raise TypeError(column_type)
