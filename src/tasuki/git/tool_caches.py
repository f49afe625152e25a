"""Recognises what a project's tools leave behind. That is never anybody's work, whatever .gitignore says."""

from collections.abc import Callable
from functools import cache
from pathlib import Path, PurePosixPath

NOTES = ".orchestrator"  # Workflows keep their reports in this folder.

# Tests keep imitations of caches and installed packages in these folders.
TEST_DATA = {"fixture", "fixtures", "__fixtures__", "testdata", "test-data", "test_data"}
# These names mean a cache wherever they are, and the others everywhere but in test data.
ALWAYS = ("__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache")
_FOLDERS = (".gradle", ".hypothesis", ".next", ".nox", ".nyc_output", ".tox", ".turbo")
_FILE_ENDINGS = ("/.coverage", "/.eslintcache", ".tsbuildinfo")
_INSTALLER_FILES = (
    ".package-lock.json",
    ".modules.yaml",
    ".yarn-integrity",
    ".yarn-state.yml",
    "../bun.lock",
)
_PYTHON_PROJECT_FILES = (
    "../pyproject.toml",
    "../setup.py",
    "../../pyproject.toml",
    "../../setup.py",
)
_OUTPUT_FOLDERS = {
    "build",
    "coverage",
    "dist",
    "htmlcov",
    "log",
    "logs",
    "out",
    "reports",
    "target",
    "test-results",
}
_OUTPUT_ENDINGS = (".log", ".lcov", ".o", ".out", ".class", "coverage.xml", "junit.xml")


def is_usual_output(name: str) -> bool:
    """Say whether builds and tests usually write a file of this name, rather than read it."""
    folders = set(PurePosixPath(name).parts[:-1])
    return TEST_DATA.isdisjoint(folders) and (
        name.endswith(_OUTPUT_ENDINGS) or not _OUTPUT_FOLDERS.isdisjoint(folders)
    )


class Caches:
    """Answers for the paths of one working tree, and looks at each folder only once."""

    def __init__(self, top: Path, is_untracked: Callable[[str], bool] = bool) -> None:
        """`is_untracked` says whether git tracks nothing in a folder. A project may track its node_modules."""
        self._top, self._is_untracked = top, is_untracked
        self._in_cache = cache(self._is_in_cache)

    def has(self, name: str) -> bool:
        """Say whether a file is a cache or lies in one. A folder's name ends in a slash."""
        folder, _, file = name.rpartition("/")
        if file == ".DS_Store" or (
            f"/{name}".endswith(_FILE_ENDINGS) and TEST_DATA.isdisjoint(folder.split("/"))
        ):
            return True
        return self._in_cache(folder)

    def _is_in_cache(self, folder: str) -> bool:
        if not folder:
            return False
        parent, _, name = folder.rpartition("/")
        if folder == NOTES or name in ALWAYS or self._in_cache(parent):
            return True
        return (
            TEST_DATA.isdisjoint(folder.split("/"))
            and self._looks_like_cache(folder)
            and self._is_untracked(folder)
        )

    def _looks_like_cache(self, folder: str) -> bool:
        path = self._top / folder
        if folder in ("node_modules", ".venv") or path.name in _FOLDERS:
            return True
        if path.name == "node_modules":
            return _has_any(path, _INSTALLER_FILES) or (
                _has_any(path, ("../package.json",)) and _has_only_links(path)
            )
        if path.name.endswith(".egg-info"):
            return _has_any(path, _PYTHON_PROJECT_FILES)
        is_virtual_env = (path / "pyvenv.cfg").exists() and (path / "bin" / "python").is_symlink()
        return is_virtual_env or (path / "CACHEDIR.TAG").exists()


def _has_any(folder: Path, names: tuple[str, ...]) -> bool:
    return any((folder / name).exists() for name in names)


def _has_only_links(node_modules: Path) -> bool:
    """A package of a workspace gets links to the packages at the top, and its tools' hidden caches."""
    entries = [*node_modules.glob("[!.@]*"), *node_modules.glob("@*/*")]
    return all(entry.is_symlink() for entry in entries)
