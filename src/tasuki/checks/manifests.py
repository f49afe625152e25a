"""Looks up and reads the manifests and lock files of a working tree, folder by folder."""

from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

from tasuki.domain import formats
from tasuki.domain.errors import Invalid
from tasuki.domain.messages import Message
from tasuki.git.command import Git
from tasuki.host import input_files

PACKAGE_JSON = "package.json"
PNPM_WORKSPACE = "pnpm-workspace.yaml"
PYPROJECT = "pyproject.toml"
CARGO_TOML = "Cargo.toml"
GO_MOD = "go.mod"

PYTHON_MANIFESTS = (PYPROJECT, "setup.py", "setup.cfg")
PYTHON_LOCKS = ("uv.lock", "poetry.lock")
# Each lock file names its package manager. If a folder has several, the first one counts.
NODE_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}

_KNOWN_NAMES = (
    PACKAGE_JSON,
    PNPM_WORKSPACE,
    CARGO_TOML,
    GO_MOD,
    *PYTHON_MANIFESTS,
    *PYTHON_LOCKS,
    *NODE_LOCKS,
)


class UnreadableManifest(Invalid):
    """A manifest cannot be opened, or is not valid."""

    def __init__(self, path: Path, reason: Message) -> None:
        super().__init__("detection.unreadable_manifest", path=path, reason=reason)
        # This is for a sentence about a check that needed the manifest, which adds the full stop.
        self.clause = Message("detection.unreadable_manifest_clause", path=path, reason=reason)


class Manifests:
    """All folders are relative to `top`. Each is looked at once, and each file is read once."""

    def __init__(self, top: Path, *, committed: bool) -> None:
        """With `committed`, only the files that a new worktree would have count."""
        self._top = top
        self._committed = committed
        self.names_in = cache(self._names_in)
        self.load = cache(self._load)

    def has(self, folder: Path, name: str) -> bool:
        return name in self.names_in(folder)

    def has_any(self, folder: Path, names: Collection[str]) -> bool:
        return not self.names_in(folder).isdisjoint(names)

    def nearest(self, folder: Path, names: Collection[str]) -> Path | None:
        """Find the package that a folder belongs to: the nearest folder with one of these files."""
        for candidate in (folder, *folder.parents):
            if self.has_any(candidate, names):
                return candidate
        return None

    def table(self, folder: Path, name: str, *keys: str) -> dict[str, Any]:
        """Return a table in a manifest. One that is missing, or is no table, counts as empty."""
        table = self.load(folder, name)
        for key in keys:
            inner = table.get(key)
            if not isinstance(inner, dict):
                return {}
            table = inner
        return table

    def _names_in(self, folder: Path) -> set[str]:
        paths = [str(folder / name) for name in _KNOWN_NAMES]
        paths = [path for path in paths if (self._top / path).is_file()]
        if self._committed and paths:
            git = Git(self._top)
            paths = git.paths("--literal-pathspecs", "ls-tree", "-z", "--name-only", "HEAD", *paths)
        return {Path(path).name for path in paths}

    def _load(self, folder: Path, name: str) -> dict[str, Any]:
        path = self._top / folder / name
        try:
            text = input_files.read_text(path)
            if name.endswith(".json"):
                return formats.parse_json(text)
            return formats.parse_toml(text)
        except Invalid as error:
            raise UnreadableManifest(path, error.message) from None
        except (OSError, UnicodeDecodeError) as error:
            raise UnreadableManifest(path, Message("detection.system_error", error=error)) from None
