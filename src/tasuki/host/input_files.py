"""Reads files and streams that other people wrote, in bounded memory and time.

A refusal speaks of "it", so the caller puts the file's name in front.
"""

import stat
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import IO

from tasuki.domain.errors import Invalid
from tasuki.domain.limits import MIB, Limits

LARGEST_FILE = MIB  # This applies to settings, profiles, workflows and the text of a skill.


def read_text(path: Path, limit: int = LARGEST_FILE, errors: str = "strict") -> str:
    """Return the UTF-8 text of a regular file of at most `limit` bytes."""
    size = checked_size(path, limit)
    with path.open(encoding="utf-8-sig", errors=errors) as file:
        return file.read(size)


def read_bytes(path: Path, limit: int = LARGEST_FILE) -> bytes:
    """Return the content of a regular file of at most `limit` bytes."""
    size = checked_size(path, limit)
    with path.open("rb") as file:
        return file.read(size)


def checked_size(path: Path, limit: int) -> int:
    """Return the size of a regular file, and refuse one of more than `limit` bytes."""
    require_regular(path)
    size = path.stat().st_size
    if size > limit:
        raise Invalid("input_files.too_large", limit=limit)
    return size


def require_regular(path: Path) -> None:
    """Refuse a pipe, a device or a folder, because reading one may never end."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise Invalid("input_files.not_regular")


def lines(stream: IO[str], longest: int, first: int = 1) -> Iterator[str]:
    """Yield the lines of a stream, and refuse a long one before it is read to its end.

    `first` is the number of the next line in the stream.
    """
    for number in count(first):
        line = stream.readline(longest + 1)
        if not line:
            return
        _check_line(number, len(line), longest)
        yield line


def read_tasks(stream: IO[str], limits: Limits, beginning: str = "") -> str:
    """Return the text of a file of tasks, and refuse it as soon as it is too large.

    `beginning` holds the whole lines that were read from the stream already.
    """
    chunks = [beginning]
    size = len(beginning)
    whole_lines = beginning.count("\n")
    length_of_open_line = 0

    # A chunk is shorter than the longest line, so only a line that spans chunks can be too long.
    for chunk in iter(lambda: stream.read(MIB), ""):
        length_of_open_line += len(chunk.partition("\n")[0])
        _check_line(whole_lines + 1, length_of_open_line, limits.line)
        if "\n" in chunk:
            length_of_open_line = len(chunk.rpartition("\n")[2])

        size += len(chunk)
        whole_lines += chunk.count("\n")
        limits.check("file", "file", size, "characters")
        limits.check("file_lines", "file", whole_lines, "lines")
        chunks.append(chunk)
    return "".join(chunks)


def _check_line(number: int, length: int, longest: int) -> None:
    if length > longest:
        raise Invalid("input_files.line_too_long", number=number, limit=longest)
