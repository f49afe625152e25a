"""Reads the rows of a sheet as tasks, and writes tasks as a sheet."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message
from tasuki.domain.sheets import LONGEST_NAME, Sheet
from tasuki.domain.states import Status
from tasuki.domain.text import folded, plain
from tasuki.importers import sheet_status
from tasuki.importers.sheet_columns import EXPORTED

_PRIORITIES = {
    "highest": 2,
    "urgent": 2,
    "high": 1,
    "高": 1,
    "medium": 0,
    "normal": 0,
    "中": 0,
    "low": -1,
    "低": -1,
    "lowest": -2,
}
# Cells with these meanings may be long, because the board has its own limits for them.
_LONG_TEXTS = (None, "title", "key", "tenant", "body", "run", "check", "after")
# Only Tasuki's own export has all of these columns.
_EXPORT_ONLY_COLUMNS = {"part_of", "step", "waiting"}
# A spreadsheet can begin a formula at the start of a cell, or after `;` if it takes that for the
# separator. An apostrophe in that place keeps it from doing so.
_FORMULA = r"(?=['\"\s]*[-=+@－＝＋＠])"

Cell = tuple[str, str | None, str]  # A cell is its column's name and meaning, and its text.


@immutable
class Record:
    """One row of a sheet, or one line of JSON Lines."""

    place: Message  # This tells a person where it is, such as "Line 7".
    fields: dict[str, Any]  # These are options of `tasuki add`.
    label: str | None = None  # Other rows can name it by this.
    status: Status | None = None


def records(sheet: Sheet, meanings: list[str | None], now: int) -> Iterator[Record]:
    """Yield a record for each row. `meanings` has the meaning of each column."""
    row_names = _row_names(sheet, meanings)
    is_export = _EXPORT_ONLY_COLUMNS.issubset(sheet.columns)
    labels = set()
    for line, texts in sheet.rows:
        place = _place(line, sheet.numbers[line])
        unescaped = [re.sub(f"(^|;)'{_FORMULA}", r"\1", text) for text in texts]
        cells = list(zip(sheet.columns, meanings, unescaped, strict=True))
        _check_lengths(cells, place)

        options = _options(cells, row_names)
        label = options.pop("id", None)
        if label in labels:
            raise Invalid("importers.duplicate_id", place=place, id=label)
        if label:
            labels.add(label)

        try:
            status = _status(cells, now)
        except Invalid as error:
            raise Invalid("errors.at_place", place=place, error=error) from None
        # An exported sheet lacks commands, start times and workflows, so its tasks must not start.
        if is_export and not status:
            status = Status.TODO
        yield Record(place, options, label, status)


def write(tasks: Iterable[dict[str, Any]], file: TextIO) -> None:
    """Write tasks as CSV, such that a spreadsheet takes no cell for a formula."""
    file.write("\ufeff")  # Without this mark, Excel does not take the file for UTF-8.
    writer = csv.writer(file)
    writer.writerow(EXPORTED)
    for task in tasks:
        values = task | {"after": ", ".join(map(str, task["after"]))}
        writer.writerow(_escaped(values.get(name)) for name in EXPORTED)


def _escaped(value: object) -> object:
    if isinstance(value, str):
        return re.sub(f"(^|;){_FORMULA}", r"\1'", plain(value))
    return value


def _row_names(sheet: Sheet, meanings: list[str | None]) -> set[str]:
    """Return the keys and ids by which the rows can name each other."""
    positions = [index for index, meaning in enumerate(meanings) if meaning in ("key", "id")]
    return {texts[position] for _, texts in sheet.rows for position in positions}


def _place(line: int, row_number: int) -> Message:
    if row_number == line:
        return Message("importers.line", line=line)
    return Message("importers.line_and_row", line=line, row=row_number)


def _check_lengths(cells: list[Cell], place: Message) -> None:
    for name, meaning, text in cells:
        if meaning not in _LONG_TEXTS and len(text) > LONGEST_NAME:
            raise Invalid("importers.cell_too_long", place=place, column=name, most=LONGEST_NAME)


def _options(cells: list[Cell], row_names: set[str]) -> dict[str, Any]:
    """Return the options of `tasuki add` that a row gives, and its `id`."""
    options: dict[str, Any] = {}
    extra_lines = []
    for name, meaning, text in cells:
        if not text or meaning in ("status", "done"):
            continue
        if meaning:
            options[meaning] = _option_value(meaning, text, row_names)
        else:
            extra_lines.append(f"{name}: {text}".removeprefix(": "))

    paragraphs = []
    if options.get("body"):
        paragraphs.append(options["body"])
    if extra_lines:
        paragraphs.append("\n".join(extra_lines))
    options["body"] = "\n\n".join(paragraphs)
    return options


def _option_value(option: str, text: str, row_names: set[str]) -> object:
    """Convert the words and lists that people write. Other text is checked with the options."""
    if option == "priority":
        return _PRIORITIES.get(folded(text), text)
    if option in ("after", "needs", "skill"):
        return _split_list(text, row_names)
    if option == "check":
        return text.splitlines()
    if option == "triage":
        answer = sheet_status.answer(text)
        if answer is not None:
            return answer
    return text


def _split_list(text: str, row_names: set[str]) -> list[str]:
    """Split a cell into names. A row's own name stays whole, even if it holds a separator."""
    if text in row_names:
        return [text]
    if folded(text[:LONGEST_NAME]) in sheet_status.NOTHING:
        return []

    names: list[str] = []
    for part in re.split(r"[,;|、，；\n]", text):
        part = part.strip()
        # A space separates names only if each of the words names a row, as in "#1 #2".
        if part not in row_names and row_names.issuperset(part.replace("#", "").split()):
            names.extend(part.split())
        elif part:
            names.append(part)
    return [_without_hash(name, row_names) for name in names]


def _without_hash(name: str, row_names: set[str]) -> str:
    """Read `#3` as the row 3, if there is one. Otherwise it means a task on the board."""
    if name not in row_names and name.removeprefix("#") in row_names:
        return name.removeprefix("#")
    return name


def _status(cells: list[Cell], now: int) -> Status | None:
    status_cell = None
    done_cells = []
    for name, meaning, text in cells:
        if text and meaning == "status":
            status_cell = (name, text)
        elif text and meaning == "done":
            done_cells.append((name, text))
    return sheet_status.status_of(status_cell, done_cells, now)
