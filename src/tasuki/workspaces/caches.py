"""Recognises what a project's tools leave behind. That is never anybody's work, whatever .gitignore says."""

from functools import cache
from pathlib import Path, PurePosixPath

NOTES = ".orchestrator"  # Workflows keep their reports in this folder.

# These names mean a cache wherever they are.
FOLDERS = (
    "__pycache__",
    ".gradle",
    ".hypothesis",
    ".mypy_cache",
    ".next",
    ".nox",
    ".nyc_output",
    ".pytest_cache",
    ".ruff_cache",
    ".tox",
    ".turbo",
)
_FILE_ENDINGS = ("/.coverage", "/.DS_Store", "/.eslintcache", ".tsbuildinfo")
# Tests keep imitations of installed packages in these folders.
TEST_DATA = {"fixture", "fixtures", "__fixtures__", "testdata", "test-data", "test_data"}
_INSTALLER_FILES = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml", "../bun.lock")
_PYTHON_PROJECT_FILES = ("../pyproject.toml", "../setup.py", "../../pyproject.toml", "../../setup.py")


class Caches:
    """Answers for the paths of one working tree, and looks at each folder only once."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self.is_cache_folder = cache(self._is_cache_folder)

    def has(self, name: str) -> bool:
        """Say whether a file is a cache or lies in one. A folder's name ends in a slash."""
        return f"/{name}".endswith(_FILE_ENDINGS) or self.is_cache_folder(name.rpartition("/")[0])

    def _is_cache_folder(self, name: str) -> bool:
        if not name:
            return False
        path = PurePosixPath(name)
        if name == NOTES or path.name in FOLDERS or self.is_cache_folder(name.rpartition("/")[0]):
            return True
        if TEST_DATA.intersection(path.parts):
            return False
        folder = self._top / name
        if name in ("node_modules", ".venv"):
            return True
        if path.name == "node_modules":
            return _has_any(folder, _INSTALLER_FILES) or _has_only_links(folder)
        if path.name.endswith(".egg-info"):
            return _has_any(folder, _PYTHON_PROJECT_FILES)
        is_virtual_env = (folder / "pyvenv.cfg").exists() and (folder / "bin" / "python").is_symlink()
        return is_virtual_env or (folder / "CACHEDIR.TAG").exists()


def _has_any(folder: Path, names: tuple[str, ...]) -> bool:
    return any((folder / name).exists() for name in names)


def _has_only_links(node_modules: Path) -> bool:
    """A package of a workspace gets links to the packages at the top, and its tools' hidden caches."""
    entries = [*node_modules.glob("[!.@]*"), *node_modules.glob("@*/*")]
    return all(entry.is_symlink() for entry in entries)
