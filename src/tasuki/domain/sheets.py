"""Parses a table as people save it from a spreadsheet.

The table may have any of the usual separators, empty rows, and a title above its header.
"""

import re
from collections.abc import Collection, Iterator
from itertools import islice

from tasuki.domain.errors import Invalid
from tasuki.domain.immutable import immutable
from tasuki.domain.limits import Limits
from tasuki.domain.messages import Message, unknown
from tasuki.domain.text import folded

LONGEST_NAME = 1000  # This limits a column's name, and a cell that holds a name or a word.
NOT_TEXT = Message("sheets.not_text")

_SEPARATORS = ",;\t|"
_MOST_COLUMNS = 5000
_MOST_CELLS = 20_000_000
# The header has to be within this many rows and characters of the top.
_HEADER_SEARCH_ROWS = 30
_HEADER_SEARCH_CHARACTERS = 1_000_000

Row = tuple[int, list[str]]  # A row is the number of its first line, and its cells.


@immutable
class Sheet:
    columns: list[str]
    rows: list[Row]  # Each row has a cell for every column.
    # This maps a row's line to its number in a spreadsheet, where a cell may hold several lines.
    numbers: dict[int, int]


@immutable
class _Header:
    """A row that could be the header, if the sheet has this separator."""

    separator: str
    line: int
    cells: list[str]
    matches: int  # It has this many of the wanted columns.

    @property
    def width(self) -> int:
        return len([cell for cell in self.cells if cell])


def column_key(name: str) -> str:
    """Return a column's name in the form in which names are compared."""
    return re.sub(r"[\s_-]+", "_", folded(name[:LONGEST_NAME]).lstrip("\ufeff"))


def lines_in(text: str) -> Iterator[str]:
    """Yield the lines of a text with their ends, without making a copy of the whole text."""
    return (match[0] for match in re.finditer(r"[^\n]++\n?|\n", text))


def parse(text: str, wanted: Collection[str], limits: Limits, example: str | None = None) -> Sheet:
    """Return the sheet whose header is the row with the most of the `wanted` columns.

    Reading stops one row after `limits.batch`, which lets the caller see that there are too many.
    If no row has a wanted column, the error names the column `example`.
    """
    import csv

    if "\0" in text:
        raise Invalid(NOT_TEXT)
    csv.field_size_limit(limits.line)

    header = _find_header(text, set(wanted), example or min(wanted))
    columns = [column_key(name) for name in _without_empty_end(header.cells)]
    if len(columns) > _MOST_COLUMNS:
        raise Invalid("sheets.too_many_columns", most=_MOST_COLUMNS)
    _check_cell_count(text.count(header.separator))
    for name in wanted:
        if columns.count(name) > 1:
            raise Invalid("sheets.duplicate_column", name=name)

    rows = []
    numbers = {}
    for number, line, cells in _read_rows(text, header.separator, strict=True):
        numbers[line] = number
        # A sheet that was made for printing repeats its header at the top of each page.
        repeats_header = len(columns) > 1 and cells == header.cells
        if line > header.line and not repeats_header:
            rows.append((line, cells))
        if len(rows) > limits.batch:
            break

    _check_cell_count(len(rows) * len(columns))
    for line, cells in rows:
        _fit_to_header(line, cells, header, len(columns))
    return Sheet(columns, rows, numbers)


def _check_cell_count(count: int) -> None:
    if count > _MOST_CELLS:
        raise Invalid("sheets.too_many_cells", most=_MOST_CELLS)


def _fit_to_header(line: int, cells: list[str], header: _Header, column_count: int) -> None:
    """Add or remove empty cells in place, so that the row has one cell for each column."""
    if len(_without_empty_end(cells)) > len(header.cells):
        raise Invalid("sheets.row_too_wide", line=line, separator=header.separator)
    if len(cells) == 1 and column_count > 1:
        raise Invalid("sheets.row_not_separated", line=line, separator=header.separator)
    padding = [""] * (column_count - len(cells))
    cells[:] = cells[:column_count] + padding


def _find_header(text: str, wanted: set[str], example: str) -> _Header:
    candidates = list(_header_candidates(text, wanted))
    if not candidates:
        raise Invalid("sheets.empty")

    best = max(candidates, key=lambda candidate: (candidate.matches, candidate.width))
    if not best.matches:
        names = [column_key(cell) for cell in best.cells if cell]
        raise Invalid("sheets.no_header", hint=unknown("column", example, names))

    rivals = [candidate for candidate in candidates if candidate.separator == best.separator]
    if best.width == 1:
        # A sheet with one column may have that column's name as its title, just above the header.
        below = [rival for rival in rivals if rival.line > best.line]
        if below and column_key(below[0].cells[0]) == column_key(best.cells[0]):
            return below[0]
        return best

    for rival in rivals:
        if rival.matches == best.matches and rival.width > 1 and rival.cells != best.cells:
            first, second = sorted([rival.line, best.line])
            raise Invalid("sheets.two_headers", first=first, second=second)
    return best


def _header_candidates(text: str, wanted: set[str]) -> Iterator[_Header]:
    top = text[:_HEADER_SEARCH_CHARACTERS]
    for separator in _SEPARATORS:
        rows = _read_rows(top, separator, strict=False)
        for _, line, cells in islice(rows, _HEADER_SEARCH_ROWS):
            names = {column_key(cell) for cell in cells}
            yield _Header(separator, line, cells, matches=len(names & wanted))


def _read_rows(text: str, separator: str, *, strict: bool) -> Iterator[tuple[int, int, list[str]]]:
    """Yield the number, the first line and the cells of each row that is not empty."""
    import csv

    # A strict reader refuses spaces after a closing quote, so those are removed first.
    quoted_cell = rf'(?<![^{separator}\n])( *"(?:[^"]++|"")*+")'
    spaces_after = rf"(?: +(?=[{separator}\n]|$))?"
    lines = lines_in(re.sub(quoted_cell + spaces_after, r"\1", text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    line = 1
    try:
        for number, row in enumerate(reader, 1):
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield number, line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise Invalid("sheets.unclosed_quote", line=line) from None


def _without_empty_end(cells: list[str]) -> list[str]:
    last_filled = max(index for index, cell in enumerate(cells) if cell)
    return cells[: last_filled + 1]
