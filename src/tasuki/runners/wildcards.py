"""Finds the files that a word of a shell command may stand for.

The answer errs towards more files, because the agent's shell may match hidden files, ignore case
or know `**`.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

_MAX_FILES = 20_000
_WILDCARD = re.compile(r"[*?[]")


class TooManyFiles(Exception):
    """There are more files than can be looked at while an agent waits."""


def has_wildcard(word: str) -> bool:
    return bool(_WILDCARD.search(word))


def may_match(name: str, pattern: str) -> bool:
    """Say whether some shell could match a file's name with one part of a path."""
    if "[" in pattern:
        # Shells differ in what brackets mean, so everything between them counts as any text.
        before, _, rest = pattern.partition("[")
        after = rest.rpartition("]")[2]
        pattern = f"{before}*{after}"
    return fnmatchcase(name.lower(), pattern.lower())


def expand(word: str, folder: Path) -> list[str]:
    """Return the paths that a word with wildcards may become in a folder."""
    paths = [Path()]
    for part in Path(word).parts:
        if has_wildcard(part):
            paths = _limited(match for path in paths for match in _matches(folder, path, part))
        else:
            paths = [path / part for path in paths]
    return [str(path) for path in paths]


def beneath(path: Path) -> list[Path]:
    """Return everything in a folder, at any depth. Links in it are listed, but not followed."""
    return _limited(_walk(path))


def _matches(folder: Path, path: Path, pattern: str) -> Iterator[Path]:
    """Yield what `path/pattern` may match. Both `path` and the results start at `folder`."""
    parent = folder / path
    if re.fullmatch(r"\*\*+", pattern):
        yield path
        for descendant in _walk(parent):
            yield path / descendant.relative_to(parent)
        return

    with suppress(OSError, ValueError):
        for child in parent.iterdir():
            if may_match(child.name, pattern):
                yield path / child.name


def _walk(path: Path) -> Iterator[Path]:
    pending = [path]
    while pending:
        with suppress(OSError, ValueError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                yield Path(entry.path)
                if entry.is_dir(follow_symlinks=False):
                    pending.append(Path(entry.path))


def _limited(paths: Iterator[Path]) -> list[Path]:
    collected = list(islice(paths, _MAX_FILES + 1))
    if len(collected) > _MAX_FILES:
        raise TooManyFiles
    return collected
