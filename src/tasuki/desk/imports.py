"""Files of tasks, as rows for the board."""

from collections.abc import Iterable, Iterator
from dataclasses import fields as fields_of
from dataclasses import replace
from pathlib import Path

from tasuki.board import Board
from tasuki.board.arrivals import Past
from tasuki.board.batches import Row
from tasuki.config.drafts import Drafter, Request
from tasuki.domain import fields, sheets
from tasuki.domain.errors import Invalid, TasukiError
from tasuki.domain.profiles import Profile, key
from tasuki.domain.text import some
from tasuki.exchange import hermes, jsonl, tables


def from_jsonl(board: Board, drafter: Drafter, lines: Iterable[str]) -> Iterator[Row]:
    for amount, (line, record) in enumerate(jsonl.records(lines), 1):
        board.limits.check("batch", "batch", amount, "tasks")
        yield _row(drafter, tables.Record(line, {name: value for name, value in record.items() if value != ""}))


def from_csv(board: Board, drafter: Drafter, text: str) -> Iterator[Row]:
    known = tables.spellings(option.name for option in fields_of(Request))
    sheet = sheets.parse(text, known, board.limits.batch, example="title")
    board.limits.check("batch", "batch", len(sheet.rows), "tasks")
    meant = tables.meanings(sheet.columns, known)
    if rest := [name or "(unnamed)" for name, meaning in zip(sheet.columns, meant, strict=True) if not meaning]:
        drafter.catalog().notices.append(
            f"These columns are no option of a task, so they go into its body: {some(rest, 20)}."
        )
    return (_row(drafter, record) for record in tables.records(sheet, meant))


def from_hermes(board: Board, drafter: Drafter, path: Path) -> Iterator[Row]:
    catalog = drafter.catalog()

    def profile(name: str) -> Profile | None:
        return drafter.profile(None, name) if catalog.knows(name) else None

    reader = hermes.Reader(path, board.limits, catalog.bare_origin, profile)
    yield from reader.rows()
    catalog.notices += reader.notices
    if reader.unknown:
        names = some(sorted(reader.unknown), 50)
        catalog.notices.append(
            f"These assignees are no profiles here, and are kept as names: {names}. "
            "`tasuki assign` gives a task to a profile."
        )
    catalog.notices.append(
        "Unfinished tasks wait for your word: `tasuki retry ID` starts one, and `tasuki retry --status todo` all."
    )


def _row(drafter: Drafter, record: tables.Record) -> Row:
    try:
        request = fields.read(Request, record.fields)
        request = replace(request, key=request.key and request.key.strip())
        past = Past(record.status, assignee=request.to and key(request.to)) if record.status else None
        if record.status and record.status.ended:  # nobody is to work on it
            request = replace(request, to=None, reviewer=None, triage=False)
        after = tuple(name.strip() for name in request.after)
        return Row(record.line, drafter.task(request), after, record.label, past)
    except TasukiError as error:
        raise Invalid(f"Line {record.line}: {error}") from None
