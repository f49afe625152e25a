"""Decides which files an agent may read and edit without asking."""

from dataclasses import replace
from functools import cached_property
from os.path import normpath
from pathlib import Path

from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import Tool
from tasuki.host.folders import expanded
from tasuki.runners import wildcards
from tasuki.runners.restrictions import PathRule, pattern_for
from tasuki.sandbox import places

# An edit under one of these names could make a program run later.
GUARDED_NAMES = {
    ".git",
    ".agents",
    ".claude",
    ".codex",
    ".gemini",
    ".opencode",
    ".tasuki",
    ".mcp.json",
    ".vscode",
}


@immutable
class FileAccess:
    """The files that are open to an agent. Relative paths start at `folder`."""

    folder: Path
    readable: tuple[Path, ...] = ()  # It may also read these folders.
    restricted: tuple[PathRule, ...] = ()  # These files count as outside the folder.

    @cached_property
    def root(self) -> Path:
        return self.folder.resolve()

    def resolve(self, path: str) -> Path:
        """Follow all links. A path whose meaning is not certain gives `/`, which is never allowed.

        A link in /proc leads elsewhere for the agent than for Tasuki. And some programs remove
        `..` before they follow links, and some afterwards.
        """
        written = self.root / expanded(path)
        try:
            resolved = written.resolve()
            _, links = places.follow(written)
            is_uncertain = ".." in written.parts and Path(normpath(written)).resolve() != resolved
        except (OSError, RuntimeError, ValueError):
            return Path("/")
        if is_uncertain or any(link.path.is_relative_to("/proc") for link in links):
            return Path("/")
        return resolved

    def with_linked_settings(self) -> "FileAccess":
        """Also guard what a guarded name links to, such as `config/claude` for `.claude`."""
        targets = {self.resolve(name) for name in GUARDED_NAMES}
        targets -= {self.root / name for name in GUARDED_NAMES}
        rules = [
            PathRule(Tool.EDIT, pattern_for(path)) for path in targets if self.root in path.parents
        ]
        return replace(self, restricted=(*self.restricted, *rules))

    def may_read(self, path: str) -> bool:
        resolved = self.resolve(path)
        if any(rule.tool is Tool.READ and rule.covers(resolved) for rule in self.restricted):
            return False
        folders = (self.folder, *self.readable)
        return any(resolved.is_relative_to(folder.resolve()) for folder in folders)

    def may_edit(self, path: str) -> bool:
        resolved = self.resolve(path)
        if not resolved.is_relative_to(self.root) or resolved == self.root:
            return False

        # A guarded name may itself be a link, so the path is also judged as it is written.
        as_written = Path(normpath(self.root / path))
        if as_written.is_relative_to(self.root) and self.is_guarded(as_written):
            return False
        return not self.is_guarded(resolved)

    def is_in_git_folder(self, path: str) -> bool:
        """Say whether a path is a `.git`, or leads into one."""
        resolved = self.resolve(path)
        if resolved.is_relative_to(self.root):
            resolved = resolved.relative_to(self.root)
        return any(name.lower() == ".git" for name in resolved.parts)

    def is_guarded(self, path: Path) -> bool:
        """Say whether an edit to a path inside the folder needs a question."""
        names = path.parts[len(self.root.parts) :]
        if any(name.lower() in GUARDED_NAMES for name in names):
            return True
        return any(rule.covers(path) for rule in self.restricted)


def may_name_guarded(pattern: str) -> bool:
    """Say whether a pattern such as `.git*` aims at a guarded name, even one that is not there."""
    hidden_parts = [part for part in pattern.split("/") if part.startswith(".")]
    return any(wildcards.may_match(name, part) for part in hidden_parts for name in GUARDED_NAMES)
