"""Turns the rules for paths in an agent's own settings into mounts, so that they bind commands."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from tasuki.domain.profiles import Tool
from tasuki.runners import wildcards
from tasuki.runners.restrictions import PathRule
from tasuki.sandbox.mounts import Mode, Mount, View

# `**` does not look into these. They are large, and `**/*.pem` is not meant for their certificates.
_INSTALLED_FOLDERS = (".git", ".venv", "node_modules")


def mounts_for(rules: Iterable[PathRule], workspace: Path, view: View) -> list[Mount]:
    """Return mounts that hide what may not be read, and protect what may not be edited.

    They cover only files that exist, because a mount would leave an empty file in any other place.
    """
    finder = _Finder(workspace.resolve())
    modes: dict[Path, Mode] = {}
    for rule in rules:
        if not rule.pattern:  # It takes a tool away, and names no file.
            continue
        for match in finder.matches(Path("/"), Path(rule.pattern).parts[1:]):
            path = Path(os.path.realpath(match))
            if rule.tool is Tool.READ and view.can_read(path):
                modes[path] = Mode.HIDDEN
            elif rule.tool is Tool.EDIT and view.can_write(path):
                modes.setdefault(path, Mode.READ)

    # A mount inside a hidden folder would show there.
    hidden = {path for path, mode in modes.items() if mode is Mode.HIDDEN}
    return [Mount(path, mode) for path, mode in modes.items() if hidden.isdisjoint(path.parents)]


class _Finder:
    """Finds the files that match a pattern. It follows `**` only within the workspace."""

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace

    def matches(self, folder: Path, parts: tuple[str, ...]) -> Iterator[Path]:
        if parts in ((), ("**",)):
            if os.path.exists(folder):  # noqa: PTH110 (Path.exists raises without permission.)
                yield folder
            return
        for child in self._children(folder, parts[0]):
            yield from self.matches(child, parts[1:])

    def _children(self, folder: Path, pattern: str) -> list[Path]:
        if pattern == "**":
            if self._workspace.is_relative_to(folder):
                return self._folders
            return [path for path in self._folders if path.is_relative_to(folder)]
        if not wildcards.has_wildcard(pattern):
            return [folder / pattern]

        with suppress(OSError):
            names = os.listdir(folder)  # noqa: PTH208
            return [folder / name for name in names if fnmatchcase(name, pattern)]
        return []

    @cached_property
    def _folders(self) -> list[Path]:
        folders = []
        for folder, names, _ in os.walk(self._workspace):
            names[:] = [name for name in names if name not in _INSTALLED_FOLDERS]
            folders.append(Path(folder))
        return folders
