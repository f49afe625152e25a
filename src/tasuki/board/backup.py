"""A whole board, to and from a file."""

import base64
import tempfile
from collections.abc import Iterable, Iterator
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
from tasuki.store.database import Database, Mode
from tasuki.store.sqlite import Sqlite

HEADER = "tasuki_format"  # the key of an export's first record
Numbered = tuple[int, dict[str, Any]]


@reads
def back_up(tx: Transaction, target: Path) -> None:
    """As a board with a uid of its own, so that a restored copy does not overwrite the original's saved files."""
    target.write_bytes(b"")  # an interrupted attempt starts afresh
    with closing(Sqlite(target, create=True)) as copy, copy.transaction(Mode.WRITE):
        schema.create(copy)
        tables.copy(tx.db, copy)
        schema.renew_tokens(copy)


def export(board: Board) -> Iterator[dict[str, Any]]:
    """The board at one moment. The last record counts the others, so a file that was cut short is known."""
    with board.transaction(Mode.READ) as tx:
        yield {HEADER: len(schema.MIGRATIONS)}
        amount = 0
        for table in tables.TABLES:
            names = list(tables.kinds(tx.db, table))
            for row in tables.rows(tx.db, table):
                cells = (
                    base64.b64encode(cell).decode() if isinstance(cell, bytes) else cell
                    for cell in row
                )
                yield {"table": table, **dict(zip(names, cells, strict=True))} | (
                    {"token": ""} if table == "runs" else {}
                )
                amount += 1
        yield {"records": amount}


def task_list(board: Board) -> Iterator[Document]:
    with board.transaction(Mode.READ) as tx:
        last = 0
        while page := tasks.page(tx.db, last, 200):
            for task in outlines_of(tx, page):
                yield task | {
                    "body": tasks.body(tx.db, task["id"]),
                    "cost_usd": runs.spent_beneath(tx.db, task["id"])[0],
                }
            last = page[-1].id


def restore(board: Board, records: Iterator[Numbered], *, dry_run: bool) -> int:
    """By way of a board of the file's own format, which checks it and is then migrated. Return how many tasks."""
    stored = next(records)[1][HEADER]
    if stored not in range(1, len(schema.MIGRATIONS) + 1):
        raise Invalid(
            f"it has the format {stored!r}, which this Tasuki does not know. Upgrade Tasuki."
        )
    board.transact(Mode.READ, lambda tx: tables.require_empty(tx.db))
    beside = board.folder.path.parent if board.exists else None
    with (
        tempfile.TemporaryDirectory(prefix=".", dir=beside) as folder,
        closing(Sqlite(Path(folder, "db"), create=True)) as stage,
    ):
        with stage.transaction(Mode.WRITE):
            schema.create(stage, stored)
            _load(stage, records)
        schema.upgrade(stage)
        with stage.transaction(Mode.WRITE):
            tables.check(stage)
            schema.renew_tokens(stage)
            if not dry_run:
                board.transact(Mode.WRITE, lambda tx: _take(tx, stage))
            return tasks.count(stage)


def _take(tx: Transaction, stage: Database) -> None:
    tables.copy(stage, tx.db)
    if tx.db.shared:
        hosts.adopt(tx.db, tx.host)
    tx.channels |= {wakeups.DISPATCHER, wakeups.WATCHER}


def _load(db: Database, records: Iterable[Numbered]) -> None:
    line, amount, counted = 0, 0, None

    def cells(group: Iterable[Numbered], kinds: dict[str, type]) -> Iterator[list[Any]]:
        nonlocal line, amount
        for line, record in group:  # noqa: B007
            amount += 1
            if odd := (record.keys() - {"table"}) ^ kinds.keys():
                raise Invalid(f"its field {min(odd)!r} is missing or unknown.")
            yield [_cell(name, record[name], kind) for name, kind in kinds.items()]

    try:
        for table, group in groupby(records, key=lambda pair: pair[1].get("table")):
            if isinstance(table, str) and table in tables.TABLES and counted is None:
                kinds = tables.kinds(db, table)
                db.load(table, list(kinds), cells(group, kinds))
                continue
            for line, record in group:  # noqa: B007
                if counted is not None or record.keys() != {"records"}:
                    raise Invalid("it is no part of the export.")
                counted = record["records"]
    except Invalid as error:
        raise (
            error if str(error).startswith("Line ") else Invalid(f"Line {line}: {error}")
        ) from None
    if counted != amount:
        raise Invalid(
            "it is not whole: its last line should count all the records. Export it again."
        )


def _cell(name: str, value: Any, kind: type) -> Any:
    try:
        if kind is bytes:
            return base64.b64decode(value, validate=True)
        if value is None or isinstance(value, kind) or (kind is float and isinstance(value, int)):
            return value
    except (TypeError, ValueError):
        pass
    raise Invalid(f"its field {name!r} has the wrong kind of value.")
