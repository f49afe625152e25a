"""Everything that is printed passes through here, so no task's text can steer the terminal."""

import json as _json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tasuki.domain.errors import Refused
from tasuki.domain.messages import Text
from tasuki.domain.text import plain
from tasuki.host.folders import BoardFolder, expanded

_RAW_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def say(text: str = "") -> None:
    print(plain(text), flush=True)


def note(text: Text) -> None:
    print(plain(str(text)), file=sys.stderr, flush=True)


def json(document: Any) -> None:
    print(encoded(document), flush=True)


def encoded(document: Any) -> str:
    return _RAW_IN_JSON.sub(
        lambda found: f"\\u{ord(found[0]):04x}", _json.dumps(document, ensure_ascii=False)
    )


@contextmanager
def replacing(file: Path, board: BoardFolder, *, force: bool) -> Iterator[Path]:
    """A private file to write, which takes the place of `file` once it is whole."""
    file = expanded(file).resolve()
    if file.is_relative_to(board.path.parent):
        raise Refused("Keep it outside the boards' own folder.")
    if file.exists() and not (force and file.is_file()):
        raise Refused(f"{file} exists. Choose another name, or add --force.")
    if not file.parent.is_dir():
        raise Refused(f"There is no folder {file.parent}.")
    partial = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        partial.touch(0o600)
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def at_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned by display width. At a terminal, the widest columns give way until it fits."""
    cells = [
        list(headings),
        *(
            [" ".join(plain("" if cell is None else str(cell)).split()) for cell in row]
            for row in rows
        ),
    ]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    if sys.stdout.isatty() and (room := os.get_terminal_size().columns):
        while sum(widths) + 2 * (len(widths) - 1) > room and max(widths) > 12:
            widths[widths.index(max(widths))] -= 1
    return "\n".join("  ".join(map(_fitted, row, widths)).rstrip() for row in cells)


def indented(text: str, depth: int = 2) -> str:
    return "\n".join(
        " " * depth + line if line else "" for line in plain(text).rstrip().split("\n")
    )


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _fitted(text: str, width: int) -> str:
    if (spare := width - _width(text)) >= 0:
        return text + " " * spare
    from rich.cells import set_cell_size

    return set_cell_size(text, width - 1) + "…"
