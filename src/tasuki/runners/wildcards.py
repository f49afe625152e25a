"""Finds the files that a word of a shell command may stand for.

The answer errs towards more files, because the agent's shell may match hidden files, ignore case or know `**`.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

_MOST_FILES = 20_000
_WILDCARD = re.compile(r"[*?[]")


class TooManyFiles(Exception):
    """There are more files than can be looked at while an agent waits."""


def has_wildcard(word: str) -> bool:
    return bool(_WILDCARD.search(word))


def may_match(name: str, pattern: str) -> bool:
    """Say whether some shell could match a file's name with one part of a path."""
    # Shells differ in what brackets mean, so everything between them counts as any text.
    before, bracket, rest = pattern.partition("[")
    loose = f"{before}*{rest.rpartition(']')[2]}" if bracket else pattern
    return fnmatchcase(name.lower(), loose.lower())


def expand(word: str, folder: Path) -> list[str]:
    """Return the paths that a word with wildcards may become in a folder."""
    found = [Path()]
    for part in Path(word).parts:
        if not has_wildcard(part):
            found = [path / part for path in found]
            continue
        found = _few(match for path in found for match in _matches(folder, path, part))
    return [str(path) for path in found]


def beneath(path: Path) -> list[Path]:
    """Return everything in a folder, at any depth. Links in it are listed, but not followed."""
    return _few(_walk(path))


def _matches(folder: Path, path: Path, part: str) -> Iterator[Path]:
    if "**" in part and not part.strip("*"):
        yield path
        yield from (path / inner.relative_to(folder / path) for inner in _walk(folder / path))
        return
    with suppress(OSError, ValueError):
        yield from (
            path / child.name for child in (folder / path).iterdir() if may_match(child.name, part)
        )


def _walk(path: Path) -> Iterator[Path]:
    waiting = [path]
    while waiting:
        with suppress(OSError, ValueError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                yield Path(entry.path)
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(Path(entry.path))


def _few(paths: Iterator[Path]) -> list[Path]:
    found = list(islice(paths, _MOST_FILES + 1))
    if len(found) > _MOST_FILES:
        raise TooManyFiles
    return found
