"""Gives one goal to the model, through `orchestrate` or as one bare run."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grading
from boards import Board
from goal_files import BRANCH, Goal, make_repository
from home import BARE_PROFILE, Home
from results import Mode, Result, Verdict

_TIME_LIMIT = "time_limit"
_NO_VERDICT = "no_verdict"
_KINDS_THAT_ARE_NO_QUESTION = ("paused", "slow")


@dataclass(frozen=True)
class Options:
    """What every attempt of one eval has in common."""

    runner: str | None
    model: str | None
    seconds: int
    budget: float


@dataclass(frozen=True)
class Ending:
    """How an attempt ended, before anybody has looked at its files."""

    reported_done: bool
    reason: str | None = None
    detail: str | None = None
    questions: int = 0


def attempt(home: Home, goal: Goal, mode: Mode, options: Options) -> Result:
    """Run the goal on a new board and in a new repository, and grade the work."""
    board = Board(home, f"{goal.name}.{mode}")
    repository = home.results_folder / "repos" / board.name
    board.remove()
    shutil.rmtree(repository, ignore_errors=True)
    make_repository(home, goal, repository)

    with board:
        started = time.monotonic()
        task_id = _start(board, goal, mode, options, repository)
        task, timed_out = board.wait(task_id, options.seconds)
        seconds = time.monotonic() - started
        ending = _ending(board, task, mode, timed_out=timed_out)
    totals = board.json("stats")

    commit = _commit_of(home, repository, task["workspace"]["branch"])
    if commit:
        grade = grading.grade_commit(home, goal, repository, commit)
    else:
        grade = grading.grade_files(home, goal, _files_of(task, repository))

    return Result(
        goal=goal.name,
        mode=mode,
        runner=options.runner,
        model=options.model,
        verdict=_verdict(ending, grade),
        reason=ending.reason,
        detail=ending.detail,
        hidden_tests_pass=grade.hidden_tests_pass,
        commit=commit,
        own_checks_pass=grade.own_checks_pass,
        questions=ending.questions,
        runs=totals["runs"],
        tokens=totals["tokens"],
        cost_usd=totals["cost_usd"] if totals["cost_known"] else None,
        cost_estimated=totals["cost_estimated"],
        seconds=round(seconds, 1),
        board=board.name,
    )


def _start(board: Board, goal: Goal, mode: Mode, options: Options, repository: Path) -> int:
    # Only the eval's own time limit may stop a slow model.
    longer = f"{options.seconds + 60}s"
    args = [f"--repo={repository}", f"--body={goal.body}", f"--budget={options.budget}"]
    args += [f"--max-runtime={longer}", f"--ask-after={longer}"]
    if options.model:
        args.append(f"--model={options.model}")

    if mode is Mode.BARE:
        return board.json("add", goal.title, f"--to={BARE_PROFILE}", "--attempts=1", *args)["id"]
    if options.runner:
        args.append(f"--agent={options.runner}")
    return board.json("orchestrate", goal.title, "--until=commit", "--detach", *args)["id"]


def _ending(board: Board, task: dict[str, Any], mode: Mode, *, timed_out: bool) -> Ending:
    if mode is Mode.ORCHESTRATE:
        states = {step["step"]: step["status"] for step in task["steps"]}
        if states["commit"] == "done":
            return Ending(reported_done=True)
    elif task["runs"]:
        # Tasuki asks about a success with no change or no verdict. A bare model has no such guard.
        outcome = task["runs"][-1]["outcome"]
        if outcome == "completed":
            return Ending(reported_done=True)
        if outcome == "unreported":
            return Ending(reported_done=True, reason=_NO_VERDICT)

    asked = [asking["question"] for asking in board.json("inbox")]
    questions = [one for one in asked if one["kind"] not in _KINDS_THAT_ARE_NO_QUESTION]
    if questions:
        return Ending(False, questions[0]["code"], questions[0]["text"], len(questions))
    if timed_out:
        return Ending(False, _TIME_LIMIT)
    return Ending(False, task["status"], task["waiting"])


def _commit_of(home: Home, repository: Path, branch: str | None) -> str | None:
    """Ask git, and not the board, whether the work's branch has a commit of its own."""
    if not branch or not home.git(repository, "branch", "--list", branch):
        return None
    return home.git(repository, "rev-list", "--max-count=1", f"{BRANCH}..{branch}") or None


def _files_of(task: dict[str, Any], repository: Path) -> Path:
    worktree = Path(task["workspace"]["path"])
    if worktree.is_dir():
        return worktree
    return repository  # The goal stopped before it had a worktree.


def _verdict(ending: Ending, grade: grading.Grade) -> Verdict:
    if not ending.reported_done:
        return Verdict.STOPPED
    if grade.hidden_tests_pass:
        return Verdict.SOLVED
    return Verdict.FAILED
