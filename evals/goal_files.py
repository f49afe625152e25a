"""Reads the goals in `goals/`, and makes a repository for one."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from home import EvalError, Home

FOLDER = Path(__file__).resolve().parent / "goals"
BRANCH = "main"
CHECK = "pytest -q"

# Every goal's repository has these files too.
_SHARED_FILES = {
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
    ".tasuki/config.toml": f'[checks]\ntest = "{CHECK}"\nlint = []\n',
    "pytest.ini": "[pytest]\npythonpath = .\n",
}


@dataclass(frozen=True)
class Goal:
    """A goal, without its reference solution, which only Tasuki's own tests read."""

    name: str
    title: str
    body: str
    files: dict[str, str]
    hidden_tests: str

    @property
    def visible_tests(self) -> dict[str, str]:
        return {name: text for name, text in self.files.items() if name.startswith("test_")}


def read_goals(names: list[str]) -> list[Goal]:
    """Return the named goals, or all of them if there is no name."""
    known = sorted(path.stem for path in FOLDER.glob("*.toml"))
    for name in names:
        if name not in known:
            raise EvalError(f"There is no goal '{name}'. The goals are: {', '.join(known)}.")
    return [_read_goal(name) for name in dict.fromkeys(names or known)]


def _read_goal(name: str) -> Goal:
    table = tomllib.loads((FOLDER / f"{name}.toml").read_text("utf-8"))
    title, _, body = table["goal"].strip().partition("\n")
    return Goal(name, title, body.strip(), table["files"], table["hidden_tests"])


def make_repository(home: Home, goal: Goal, folder: Path) -> None:
    """Make a repository whose one commit has the goal's files."""
    write_files(folder, _SHARED_FILES | goal.files)
    home.git(folder, "init", "--quiet", f"--initial-branch={BRANCH}")
    home.git(folder, "add", "--all")
    home.git(folder, "commit", "--quiet", "--message", "Start the project")


def write_files(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
