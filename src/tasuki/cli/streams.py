"""Writes output that is too long to hold in memory, or that is not text."""

import sys
from collections.abc import Iterator
from typing import Any

from tasuki.cli import output


def write_json(documents: Iterator[dict[str, Any]], *, follow: bool) -> None:
    """Write one array as it is read or, with `follow`, one object on each line."""
    if follow:
        for document in documents:
            output.json(document)
        return

    separator = ""
    opening = "["  # It is held back until a read has succeeded, so that an error leaves no output.
    for document in documents:
        sys.stdout.write(opening + separator + output.encoded(document))
        opening = ""
        separator = ",\n "
    print(opening + "]")


def write_bytes(data: bytes) -> None:
    """Write byte for byte into a pipe or a file, but only harmless text to a terminal."""
    if sys.stdout.isatty():
        output.say(data.decode(errors="replace").removesuffix("\n"))
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
