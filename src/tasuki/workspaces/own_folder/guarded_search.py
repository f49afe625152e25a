"""Finds the files in a folder that can make a program run later, outside the sandbox.

Those are repositories, the settings of agents and editors, and whatever these link to.
"""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from fnmatch import translate
from pathlib import Path

from tasuki import runners
from tasuki.domain.errors import TasukiError
from tasuki.host import input_files
from tasuki.runners.file_access import GUARDED_NAMES
from tasuki.workspaces.own_folder import folder_walk

SET_ASIDE = "set-aside-"  # The new name of a file that Tasuki has set aside begins with this.

_LINK_DEPTH = 3  # This reaches a link such as .claude/skills/NAME/SKILL.md.


class Search:
    """Searches a folder once, level by level. Names are relative to the folder."""

    def __init__(self, folder: Path, tasuki_home: Path, committed: Collection[str]) -> None:
        """`committed` has the names in the last commit. No folder among them is a cache."""
        self.folder = folder
        self.committed_folders: list[str] = []
        self.guarded: list[str] = []
        self.caches: list[str] = []  # These folders were not searched.
        self.set_aside: list[str] = []
        self.depth: int | None = None  # If the folder was too large, so many levels were searched.

        self._committed = committed
        self._walk = folder_walk.FolderWalk(folder, tasuki_home, never_caches=committed)
        self._runners = list(runners.loaded())
        self._loads = [pattern for runner in self._runners for pattern in runner.LOADS]
        first_parts = [translate(pattern.partition("/")[0]) for pattern in self._loads]
        self._may_be_loaded = re.compile("|".join(first_parts)).match
        self._entries_seen = 0

    def run(self, *, depth: int | None = None, most_uncommitted: int | None = None) -> None:
        """Search down to a depth, or to the last level that ends within a number of entries."""
        self._add_provider_files()
        level = [""]
        levels_done = 0
        while level and levels_done != depth:
            next_level = []
            for folder in level:
                next_level += self._search_in(folder)
                uncommitted = self._entries_seen - len(self._committed)
                if most_uncommitted is not None and levels_done and uncommitted > most_uncommitted:
                    self.depth = levels_done
                    return
            level = next_level
            levels_done += 1

    def find_repositories_in(self, caches: Collection[str]) -> None:
        """Also search these caches, but only for repositories. Packages bring other such files."""
        folders = list(caches)
        while folders:
            for name, entry in self._walk.entries_of(folders.pop()):
                if entry.name.lower() == ".git" or _is_closed_folder(entry):
                    self.guarded.append(name)
                elif entry.is_dir(follow_symlinks=False):
                    folders.append(name)

    def links(self) -> dict[str, Path]:
        """Return each link that is or lies in something guarded, with the real path of its target.

        A `.git` file counts as a link to the folder that it names.
        """
        targets: dict[str, Path] = {}
        pending = [self.folder / name for name in self.guarded]
        while pending:
            for link, target in _links_at(pending.pop(), _LINK_DEPTH):
                name = str(link.relative_to(self.folder))
                if name not in targets and self.folder in target.parents:
                    pending.append(target)
                targets[name] = target
        return targets

    def _search_in(self, folder: str) -> list[str]:
        """Note what one folder holds, and return the folders in it that are to be searched."""
        subfolders = []
        for name, entry in self._walk.entries_of(folder):
            self._entries_seen += 1
            if entry.name.startswith(SET_ASIDE):
                self.set_aside.append(name)
                if _is_closed_folder(entry):
                    continue
            if entry.name.lower() in GUARDED_NAMES or _is_closed_folder(entry):
                self.guarded.append(name)
                continue
            if self._may_be_loaded(entry.name):
                with suppress(OSError):
                    self._add_loaded_files(self.folder / folder)
            if not entry.is_dir(follow_symlinks=False):
                continue
            if name in self._committed:
                self.committed_folders.append(name)
            if self._walk.is_cache(name, entry):
                self.caches.append(name)
            else:
                subfolders.append(name)
        return subfolders

    def _add_loaded_files(self, folder: Path) -> None:
        """Add the files that an agent would load if it were started in this folder."""
        for pattern in self._loads:
            paths = list(folder.glob(pattern))
            if (folder / pattern).is_symlink():  # `glob` misses a link that leads nowhere.
                paths.append(folder / pattern)
            for path in paths:
                if path.is_symlink() or not path.is_dir():
                    self._add(path)

    def _add_provider_files(self) -> None:
        for runner in self._runners:
            if hasattr(runner, "provider_files"):
                with suppress(TasukiError, OSError):  # A run of that agent reports a broken file.
                    for path in runner.provider_files(self.folder):
                        self._add(path)

    def _add(self, path: Path) -> None:
        relative = path.relative_to(self.folder)
        has_guarded_name = any(part.lower() in GUARDED_NAMES for part in relative.parts)
        if not has_guarded_name and str(relative) not in self.guarded:
            self.guarded.append(str(relative))


def _is_closed_folder(entry: os.DirEntry[str]) -> bool:
    """Say whether this is a folder of the user's whose mode keeps it from being searched."""
    if not entry.is_dir(follow_symlinks=False) or os.access(entry.path, os.R_OK | os.X_OK):
        return False
    try:
        return entry.stat(follow_symlinks=False).st_uid == os.getuid()
    except OSError:
        return False


def _links_at(path: Path, depth: int) -> Iterator[tuple[Path, Path]]:
    with suppress(OSError, ValueError, TasukiError):
        if path.is_symlink():
            yield path, Path(os.path.realpath(path))
        elif path.name == ".git" and path.is_file():
            named = input_files.read_text(path, errors="surrogateescape").removeprefix("gitdir:")
            yield path, Path(os.path.realpath(path.parent / named.strip()))
        elif path.name == ".git":
            for name in ("config", "hooks"):
                yield from _links_at(path / name, depth=1)
        elif depth and path.is_dir():
            for child in path.iterdir():
                yield from _links_at(child, depth - 1)
