"""Tables as people save them from a spreadsheet: any usual separator, empty rows, a title above the header."""

import re
from collections.abc import Collection, Iterator
from itertools import islice

from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.limits import Limits
from tasuki.domain.messages import unknown
from tasuki.domain.text import folded

_SEPARATORS = ",;\t|"
_LOOKED_AT = 30  # rows in which the header may lie
LONGEST_NAME = 1000  # of a column, or in a cell that holds a name or a word
_MOST_COLUMNS = 5000
_MOST_CELLS = 20_000_000
NOT_TEXT = "it is not UTF-8 text. In Excel, save it as “CSV UTF-8”; plain “CSV” may be Shift_JIS."

Row = tuple[int, list[str]]  # with its line


def column(name: str) -> str:
    """For comparing the names of columns."""
    return re.sub(r"[\s_-]+", "_", folded(name[:LONGEST_NAME]).lstrip("\ufeff"))


@immutable
class Sheet:
    columns: list[str]
    rows: list[Row]  # each has a cell for every column
    numbers: dict[
        int, int
    ]  # by a row's line: its number in a spreadsheet, where a cell may hold several lines


def parse(text: str, wanted: Collection[str], limits: Limits, example: str | None = None) -> Sheet:
    """The header is the row that has the most of the `wanted` columns. Reading stops one row past a batch."""
    import csv

    if "\0" in text:
        raise Invalid(NOT_TEXT)
    csv.field_size_limit(limits.line)
    separator, (above, header) = _header(text, set(wanted), example or min(wanted))
    columns = list(map(column, _trimmed(header)))
    if len(columns) > _MOST_COLUMNS:
        raise Invalid(f"it has more than {_MOST_COLUMNS:,} columns.")
    _check_cells(text.count(separator))
    if twice := [name for name in wanted if columns.count(name) > 1]:
        raise Invalid(f"two columns are called {twice[0]}.")
    numbers: dict[int, int] = {}
    repeats = len(columns) > 1  # as at the top of each printed page
    below = (
        row
        for row in _rows(text, separator, strict=True, numbers=numbers)
        if row[0] > above and not (repeats and row[1] == header)
    )
    rows = list(islice(below, limits.batch + 1))
    _check_cells(len(rows) * len(columns))
    for line, cells in rows:
        if len(_trimmed(cells)) > len(header):
            raise Invalid(
                f"line {line} has more cells than the header. Put a cell that holds {separator!r} in quotes."
            )
        if len(cells) == 1 < len(columns):
            raise Invalid(
                f"line {line} is not separated by {separator!r}, as the header is. If it is no row, delete it."
            )
        cells[:] = (cells + [""] * len(columns))[: len(columns)]
    return Sheet(columns, rows, numbers)


def _check_cells(amount: int) -> None:
    if amount > _MOST_CELLS:
        raise Invalid(f"it has more than {_MOST_CELLS:,} cells. Split it into several files.")


def _header(text: str, wanted: set[str], example: str) -> tuple[str, Row]:
    top = text[:1_000_000]
    candidates = [
        (len(set(map(column, cells)) & wanted), sum(map(bool, cells)), separator, (line, cells))
        for separator in _SEPARATORS
        for line, cells in islice(_rows(top, separator, strict=False), _LOOKED_AT)
    ]
    if not candidates:
        raise Invalid("it is empty.")
    found, width, separator, best = max(candidates, key=lambda candidate: candidate[:2])
    if not found:
        raise Invalid(
            f"it has no header that fits. {unknown('column', example, map(column, filter(None, best[1])))}"
        )
    if width == 1:  # a title that is the one column's name stands right above it
        rows = [row for _, _, other, row in candidates if other == separator and row[0] >= best[0]]
        return separator, rows[1] if rows[1:] and column(rows[1][1][0]) == column(
            best[1][0]
        ) else best
    for rank, cells, other, row in candidates:
        if (rank, other) == (found, separator) and cells > 1 and row[1] != best[1]:
            first, second = sorted([row[0], best[0]])
            raise Invalid(
                f"both line {first} and line {second} could be its header. Delete what is above the header."
            )
    return separator, best


def _rows(
    text: str, separator: str, *, strict: bool, numbers: dict[int, int] | None = None
) -> Iterator[Row]:
    """Those that hold something."""
    import csv

    unpadded = re.sub(
        rf'(?<![^{separator}\n])( *"(?:[^"]++|"")*+")(?: +(?=[{separator}\n]|$))?', r"\1", text
    )  # after a closing quote
    reader = csv.reader(
        lines_in(unpadded), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for number, row in enumerate(reader, 1):
            if any(cells := [cell.strip() for cell in row]):
                if numbers is not None:
                    numbers[line] = number
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise Invalid(f"line {line} has a quote that does not close its cell.") from None


def lines_in(text: str) -> Iterator[str]:
    """Yield the lines of a text with their ends, without a copy of the whole."""
    return (found[0] for found in re.finditer(r"[^\n]++\n?|\n", text))


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max(index for index, cell in enumerate(cells) if cell) + 1]
