"""Tables as people save them from a spreadsheet: any usual separator, empty rows, a title above the header."""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tasuki.domain.errors import Invalid, unknown
from tasuki.domain.text import folded

_SEPARATORS = ",;\t|"
_LOOKED_AT = 30  # rows in which the header may lie


def column(name: str) -> str:
    """For comparing the names of columns."""
    return re.sub(r"[\s_-]+", "_", folded(name).lstrip("\ufeff"))


@dataclass(frozen=True)
class Sheet:
    columns: list[str]
    rows: list[tuple[int, list[str]]]  # each with its line, and a cell for every column


def read(path: Path, wanted: Collection[str], most: int) -> Sheet:
    """The header is the row that has the most of the `wanted` columns. Reading stops one row past `most`."""
    csv.field_size_limit(2**31 - 1)
    candidates = [
        (len(set(map(column, cells)) & set(wanted)), sum(map(bool, cells)), -line, separator, cells)
        for separator in _SEPARATORS
        for line, cells in islice(_rows(path, separator, strict=False), _LOOKED_AT)
    ]
    if not candidates:
        raise Invalid("it is empty.")
    found, _, above, separator, header = max(candidates, key=lambda candidate: candidate[:3])
    columns = list(map(column, header))
    if not found:
        raise Invalid(f"it has no header that fits. {unknown('column', min(wanted), filter(None, columns))}")
    if twice := [name for name in wanted if columns.count(name) > 1]:
        raise Invalid(f"two columns are called {twice[0]}.")
    below = ((line, cells) for line, cells in _rows(path, separator, strict=True) if line > -above and cells != header)
    rows = list(islice(below, most + 1))
    for line, cells in rows:
        if len(cells) > len(columns):
            raise Invalid(f"line {line} has more cells than the header. Put a cell that holds {separator!r} in quotes.")
        if len(cells) == 1 < len(columns) and any(cells[0].count(other) == len(columns) - 1 for other in _SEPARATORS):
            raise Invalid(f"line {line} is not separated by {separator!r}, as the header is.")
        cells += [""] * (len(columns) - len(cells))
    return Sheet(columns, rows)


def _rows(path: Path, separator: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Those that hold something, without the empty cells at their ends."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = (re.sub(f'(?<=") +(?=[{separator}\r\n]|$)', "", text) for text in file)  # padding after a closing quote
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
        line = 1
        try:
            for row in reader:
                cells = [cell.replace("\r\n", "\n").strip() for cell in row]
                if any("\0" in cell for cell in cells):
                    raise UnicodeDecodeError("utf-8", b"", 0, 0, "it holds NUL")
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error:
            raise Invalid(f"line {line} has a quote that does not close its cell.") from None
