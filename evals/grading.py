"""Runs the hidden tests and the goal's own checks on copies of the work, in Tasuki's sandbox."""

import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from boards import Board
from goal_files import CHECK, FOLDER, Goal, write_files
from home import EvalError, Home

_BOARD = "grading"
_TEST_SECONDS = 120
_HIDDEN_FILE = "test_hidden.py"
# Settings and fixtures that the model wrote must not decide which hidden tests run.
_HIDDEN_COMMAND = "pytest -q --noconftest -c /dev/null --rootdir . -p no:cacheprovider"
_NOT_WORK = {".git", ".orchestrator", ".pytest_cache", ".venv", "__pycache__"}


@dataclass(frozen=True)
class Grade:
    hidden_tests_pass: bool
    own_checks_pass: bool | None  # It is None if there is no commit.


def require_sandbox(home: Home) -> None:
    """Make sure that work can be graded and the goals are hidden, before a model costs anything."""
    goals = shlex.quote(str(FOLDER))
    command = f"pytest --version && if test -e {goals}; then echo exposed; fi"
    with _temporary_folder(home) as folder, Board(home, _BOARD) as board:
        run = _run(board, "Try the sandbox", command, Path(folder))
    if run["outcome"] != "completed":
        raise EvalError(f"pytest cannot run in the sandbox. See `tasuki doctor`.\n{run['error']}")
    if "exposed" in run["summary"] + run["report"]:
        raise EvalError(
            f"An agent could read the hidden tests in {FOLDER}. "
            "Turn the sandbox on, and remove any grant for that folder from your settings."
        )


def grade_commit(home: Home, goal: Goal, repository: Path, commit: str) -> Grade:
    """Grade a clean export of the commit."""
    with _temporary_folder(home) as folder, Board(home, _BOARD) as board:
        clone = Path(folder) / "clone"
        home.git(repository, "clone", "--quiet", "--no-checkout", ".", clone)
        home.git(clone, "checkout", "--quiet", commit)
        export = Path(folder) / "export"
        _copy_work(clone, export)
        own_checks_pass = _passes(board, f"Own checks of {goal.name}", CHECK, export)
        return Grade(_hidden_tests_pass(board, goal, clone), own_checks_pass)


def grade_files(home: Home, goal: Goal, work: Path) -> Grade:
    """Grade files that were not committed."""
    with Board(home, _BOARD) as board:
        return Grade(_hidden_tests_pass(board, goal, work), own_checks_pass=None)


def _hidden_tests_pass(board: Board, goal: Goal, work: Path) -> bool:
    """Run the hidden tests, and the visible ones as they were before the model could edit them."""
    tests = goal.visible_tests | {_HIDDEN_FILE: goal.hidden_tests}
    with _temporary_folder(board.home) as name:
        folder = Path(name)
        _copy_work(work, folder)
        write_files(folder, tests)
        command = f"{_HIDDEN_COMMAND} {shlex.join(tests)}"
        return _passes(board, f"Hidden tests of {goal.name}", command, folder)


def _passes(board: Board, title: str, command: str, folder: Path) -> bool:
    run = _run(board, title, command, folder)
    if run["outcome"] == "completed":
        return True
    if run["outcome"] == "timed_out" or "exit_status" in run["metadata"]:
        return False
    raise EvalError(f"{title} could not run: {run['error']}")


def _run(board: Board, title: str, command: str, folder: Path) -> dict[str, Any]:
    """Run a shell task in the sandbox, and return its run."""
    args = [f"--run={command}", f"--workspace=dir:{folder}", "--sandbox", "--attempts=1"]
    task = board.json("add", title, *args, f"--max-runtime={_TEST_SECONDS}s")
    task, _ = board.wait(task["id"], 2 * _TEST_SECONDS)
    if not task["runs"]:
        raise EvalError(f"{title} did not start: {task['waiting']}")
    return task["runs"][-1]


def _copy_work(source: Path, target: Path) -> None:
    """Copy only regular files, because a link could lead the eval out of the folder."""
    target.mkdir(exist_ok=True)
    for parent, subfolders, names in os.walk(source):
        subfolders[:] = set(subfolders) - _NOT_WORK
        for name in set(names) - _NOT_WORK:
            path = Path(parent, name)
            if path.is_file() and not path.is_symlink():
                copy = target / path.relative_to(source)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, copy)


def _temporary_folder(home: Home) -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="grading-", dir=home.results_folder)
