"""Finds the files that Gemini CLI reads by itself as instructions, such as GEMINI.md and skills.

It reads those in and above each folder that a file tool uses. It follows a link to anywhere, so
these files must be held to the sandbox's limits before the tool may run.
"""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tasuki.domain.profiles import Tool
from tasuki.host import input_files
from tasuki.runners.protocol import Turn
from tasuki.runners.rights import Wish
from tasuki.sandbox import places

_IMPORT = re.compile(r"(?<!\S)@(\S+)")
_CLOSED_FOLDERS = (".git", "node_modules")  # Gemini CLI's file tools never use these.


def with_imports(paths: Iterable[Path]) -> Iterator[Path]:
    """Yield the files that exist, and what they import. Each is read only after it was yielded."""
    pending = list(paths)
    seen = set()
    while pending:
        path = pending.pop()
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a long name.)
            continue
        identity = (places.follow(path.parent)[0], path.name)
        if identity in seen:
            continue
        seen.add(identity)

        yield path
        text = input_files.read_text(path, errors="replace")
        pending += [path.parent / imported for imported in _IMPORT.findall(text)]


class ContextFiles:
    def __init__(self, turn: Turn, roots: Iterable[Path], names: set[str]) -> None:
        """`roots` are the folders that its file tools may use."""
        self._rights = turn.rights
        self._roots = [root.resolve() for root in roots]
        self._names = names
        self._skill_folders = [turn.workspace / ".gemini/skills", turn.workspace / ".agents/skills"]

    def refused_at_start(self) -> Wish | None:
        """Return a read beyond the sandbox that Gemini CLI would make when it starts."""
        return self._first_refused(self._roots) or self.refused_skill()

    def refused_skill(self) -> Wish | None:
        """Return such a read for the project's skills. Using one opens its folder to file tools."""
        for folder in filter(Path.is_dir, self._skill_folders):
            skills = [*folder.glob("*/"), *folder.glob("SKILL.md"), *folder.glob("*/SKILL.md")]
            for path in [folder, *skills]:
                request = Wish(Tool.READ, str(path))
                if self._rights.is_beyond_view(request):
                    return request
        return None

    def refused_for(self, paths: list[Path]) -> Wish | None:
        """Return such a read for a tool that uses these paths. With none, it may use any."""
        if not paths:
            return self._first_refused(self._all_folders())
        folders: set[Path] = set()
        for path in [*paths, *(places.follow(path)[0] for path in paths)]:
            folders.update(filter(self._is_in_a_root, (path, *path.parents)))
        return self._first_refused(folders)

    def _first_refused(self, folders: Iterable[Path]) -> Wish | None:
        for path in with_imports(folder / name for folder in folders for name in self._names):
            request = Wish(Tool.READ, str(path))
            if self._rights.is_beyond_view(request):
                return request
        return None

    def _is_in_a_root(self, path: Path) -> bool:
        return any(path.is_relative_to(root) for root in self._roots)

    def _all_folders(self) -> Iterator[Path]:
        for root in self._roots:
            for folder, names, _ in os.walk(root):
                names[:] = [name for name in names if name not in _CLOSED_FOLDERS]
                yield Path(folder)
