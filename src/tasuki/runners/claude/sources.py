"""Finds and reads the repository's files for Claude Code, without following a run's links out.

A run can write a link to any file. Claude Code works outside the sandbox and would follow it, so
Tasuki reads these files itself, and only those that the agent could read anyway.
"""

import fcntl
import os
import stat
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from tasuki.domain.immutable import immutable
from tasuki.domain.limits import MIB
from tasuki.domain.profiles import Tool
from tasuki.runners.claude.rules import Rules, user_folder
from tasuki.runners.file_access import GUARDED_NAMES
from tasuki.runners.protocol import Turn

INSTRUCTION_NAMES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
_MARKDOWN_FOLDERS = ("rules", "commands", "agents", "output-styles")
_UNSEARCHED = (".git", ".venv", ".claude", "node_modules", "__pycache__")
_MOST_FOLDERS = 20_000
_MOST_FOLDERS_WITH_LINKS = 500  # Links can lead in a circle.
_LARGEST_FILE = 4 * MIB
_LONGEST_PATH_ON_MACOS = 1024


@immutable
class Source:
    """One file, by its place in a tree."""

    top: Path
    name: Path
    # The user keeps it outside the workspace, in their checkout or in a folder above that.
    is_users: bool = False

    @property
    def path(self) -> Path:
        return self.top / self.name


class Sources:
    """The files that Claude Code would load by itself for one turn."""

    def __init__(self, turn: Turn, rules: Rules) -> None:
        self._turn = turn
        self._unreadable = [rule for rule in rules.denied_paths if rule.tool is Tool.READ]
        self._user_folder = user_folder(turn.env).resolve()
        self.workspace = turn.workspace.resolve()
        self.checkout = (turn.checkout or turn.workspace).resolve()
        self.top = self.workspace  # The repository's tree begins here.
        if not turn.rights.disposable and self.workspace.is_relative_to(self.checkout):
            self.top = self.checkout
        self.left_out: list[str] = []

    def in_repository(self) -> list[Source]:
        """List the workspace's files, and those that only the checkout has, as git ignores them."""
        found: dict[Path, Source] = {}
        for folder in self._folders_with_files():
            for path in self._files_for(folder):
                name = path.relative_to(self.top)
                found[name] = Source(self.top, name)

        for folder in self._folders_to_start():
            for path in self._files_for(self.checkout / folder):
                name = path.relative_to(self.checkout)
                found.setdefault(name, Source(self.checkout, name, is_users=True))
        return list(found.values())

    def at_start(self, sources: list[Source]) -> list[Source]:
        """Return the instruction files of the folders from the top to where the person was."""
        found = []
        for folder in reversed(self._folders_to_start()):
            names = [folder / name for name in (*INSTRUCTION_NAMES, ".claude/CLAUDE.md")]
            found += [source for source in sources if source.name in names]
        # Claude Code reads AGENTS.md only where it finds none of its own.
        return [source for source in found if source.name.name != "AGENTS.md"] or found

    def above_repository(self) -> list[Source]:
        """List the instructions in the folders above the checkout, the outermost first."""
        found = []
        for folder in reversed(self.checkout.parents):
            for path in self._files_for(folder, markdown_folders=("rules",)):
                if path.name != "SKILL.md":
                    found.append(Source(folder, path.relative_to(folder), is_users=True))
        return found

    def beside(self, skill: Source) -> Iterator[Source]:
        """Yield the scripts and other files of a skill."""
        for path in files_below(skill.path.parent):
            if path.name != "SKILL.md":
                yield Source(skill.top, path.relative_to(skill.top), skill.is_users)

    def imported(self, importer: Source, names: list[Path]) -> list[Source]:
        """Return the files that exist among a file's possible imports.

        Only the user's own files can import from the checkout, since commands cannot read that.
        """
        found = []
        for name in names:
            if os.path.isfile(self.top / name):  # noqa: PTH113 (A long name makes Path raise.)
                is_in_workspace = (self.top / name).is_relative_to(self.workspace)
                found.append(Source(self.top, name, importer.is_users and not is_in_workspace))
            elif importer.is_users and os.path.isfile(self.checkout / name):  # noqa: PTH113
                found.append(Source(self.checkout, name, is_users=True))
        return found

    def read(self, source: Source) -> bytes | None:
        """Return a file's content, or note that it is left out."""
        try:
            with open(os.open(source.path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:  # noqa: PTH123
                status = os.fstat(file.fileno())
                is_usable = stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_FILE
                if is_usable and self._may_read(source, _opened_path(file.fileno())):
                    return file.read(_LARGEST_FILE)
        except OSError:
            pass
        self.left_out.append(str(source.name))
        return None

    def _may_read(self, source: Source, real_path: Path) -> bool:
        if any(part.lower() == ".git" for part in real_path.parts):
            return False
        if any(rule.pattern and rule.covers(real_path) for rule in self._unreadable):
            return False
        if source.is_users and real_path.is_relative_to(source.top):
            parts = real_path.relative_to(source.top).parts
            is_in_skill = "skills" in parts and not GUARDED_NAMES.isdisjoint(parts)
            if real_path.suffix == ".md" or is_in_skill:
                return True
        if self._turn.box:
            return self._turn.box.view.can_read(real_path)
        return real_path.is_relative_to(self.workspace) or not self._turn.rights.asks

    def _folders_to_start(self) -> list[Path]:
        """List the folder in which the person added the task, and those above it in the tree."""
        start = self.workspace.relative_to(self.top)
        if self.top != self.checkout:
            start = Path(self._turn.subfolder)
        return [start, *start.parents]

    def _folders_with_files(self) -> Iterator[Path]:
        for folder, folders, files in islice(os.walk(self.workspace), _MOST_FOLDERS):
            if ".claude" in folders or any(name in files for name in INSTRUCTION_NAMES):
                yield Path(folder)
            folders[:] = [name for name in folders if name not in _UNSEARCHED]
            if "CACHEDIR.TAG" in files:
                folders.clear()

    def _files_for(
        self, folder: Path, markdown_folders: tuple[str, ...] = _MARKDOWN_FOLDERS
    ) -> list[Path]:
        """List the files that Claude Code loads for one folder."""
        paths = [folder / name for name in INSTRUCTION_NAMES]
        own = folder / ".claude"
        # Claude Code reads the user's own folder by itself.
        if os.path.isdir(own) and own.resolve() != self._user_folder:  # noqa: PTH112
            paths += [own / "CLAUDE.md", own / "AGENTS.md"]
            paths += [skill / "SKILL.md" for skill in sorted(own.glob("skills/[!.]*"))]
            for name in markdown_folders:
                paths += [path for path in files_below(own / name) if path.suffix == ".md"]
        return [path for path in paths if os.path.lexists(path)]


def files_below(top: Path) -> Iterator[Path]:
    """Yield the files in a folder and its subfolders, also through links, but no hidden ones."""
    for folder, folders, files in islice(os.walk(top, followlinks=True), _MOST_FOLDERS_WITH_LINKS):
        folders[:] = sorted(name for name in folders if _is_shown(name))
        yield from (Path(folder, name) for name in sorted(files) if _is_shown(name))


def _is_shown(name: str) -> bool:
    return not name.startswith(".") and name not in _UNSEARCHED


def _opened_path(descriptor: int) -> Path:
    """Return where an open file really is. Another run may be changing the links to it."""
    if hasattr(fcntl, "F_GETPATH"):  # macOS has no /proc.
        path = fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(_LONGEST_PATH_ON_MACOS))
        return Path(os.fsdecode(path.partition(b"\0")[0]))
    return Path(f"/proc/self/fd/{descriptor}").readlink()
