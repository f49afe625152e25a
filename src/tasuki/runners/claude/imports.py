"""Finds the `@path` imports in Claude Code's instructions, and disarms those that lead out.

Claude Code follows an import to any file once the user has approved that for the project. Where a
path ends depends on its Markdown parser, so every place at which one could end is tried.
"""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

_LONGEST_PATH = 500
_MENTION = re.compile(rf"(?<![a-zA-Z0-9])@(?=((?:[^ \t\n\\]|\\ ){{1,{_LONGEST_PATH}}}))")


def follow(
    text: str, folder: Path, top: Path, home: Path, is_writable: Callable[[Path], bool]
) -> tuple[str, list[Path]]:
    """Return the text with no import that leaves `top`, and the paths inside that it may import.

    The text will lie in `folder`. A name such as `@/lib/utils`, behind which there is no file and
    where no run can make one, stays as it is.
    """
    inside: dict[Path, None] = {}

    def could_be_read(path: Path) -> bool:
        if path.is_relative_to("/proc") or path.is_relative_to("/dev"):
            return True
        return os.path.isfile(path) or is_writable(path)  # noqa: PTH113

    def check(mention: re.Match[str]) -> str:
        written = mention[1]
        # Claude Code joins what stands on both sides of a comment.
        if len(written) >= _LONGEST_PATH or "<!--" in written or "\0" in written:
            return "@ "
        for path in _possible_paths(written, folder, home):
            if path.is_relative_to(top):
                inside[path.relative_to(top)] = None
            elif could_be_read(path):
                return "@ "
        return "@"

    return _MENTION.sub(check, text), list(inside)


def files_in(text: str, folder: Path, home: Path) -> list[Path]:
    """Return the files that a text in `folder` may import."""
    paths: set[Path] = set()
    for written in _MENTION.findall(text):
        paths.update(_possible_paths(written, folder, home))
    return sorted(path for path in paths if os.path.isfile(path))  # noqa: PTH113


def _possible_paths(written: str, folder: Path, home: Path) -> Iterator[Path]:
    written = written.replace("\\ ", " ")
    for end in re.finditer(r"[^a-zA-Z0-9]|\Z", written):
        name = written[: end.start()]
        if name.startswith("~/"):
            name = f"{home}{name[1:]}"
        path = re.sub("^/+", "/", os.path.normpath(folder / name))
        yield from map(Path, {path, unicodedata.normalize("NFC", path)})
