"""Keeps the results as JSON Lines, and prints them."""

import json
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path

from home import EvalError

_ROW = "{:<22} {:<12} {:<8} {:<7} {:<7} {:>9} {:>5} {:>9} {:>8} {:>8}  {}"
_SUMMARY_ROW = "{:<12} {:>5} {:>7} {:>7} {:>8} {:>11} {:>10} {:>5} {:>9} {:>8} {:>8}"
_SPENDING = ("questions", "runs", "tokens", "cost", "seconds")
_TEST_WORDS = {True: "pass", False: "fail", None: "-"}

HEADER = _ROW.format("goal", "mode", "verdict", "hidden", "checks", *_SPENDING, "reason")


class Mode(StrEnum):
    ORCHESTRATE = "orchestrate"
    BARE = "bare"


class Verdict(StrEnum):
    SOLVED = "solved"  # It was reported as done, and the hidden tests pass.
    FAILED = "failed"  # It was reported as done, and the hidden tests fail.
    STOPPED = "stopped"  # It ended at a question, a limit or an error.


@dataclass(frozen=True)
class Result:
    """How one goal went in one mode."""

    goal: str
    mode: Mode
    runner: str | None
    model: str | None
    verdict: Verdict
    reason: str | None  # This is a question's code, `time_limit` or `no_verdict`.
    detail: str | None  # This is the question's text.
    hidden_tests_pass: bool
    commit: str | None
    own_checks_pass: bool | None  # It is None if there is no commit.
    questions: int
    runs: int
    tokens: int
    cost_usd: float | None  # It is None if the runner knows no price.
    cost_estimated: bool
    seconds: float
    board: str

    @property
    def is_red_commit(self) -> bool:
        return self.own_checks_pass is False


def read(path: Path) -> list[Result]:
    if not path.exists():
        return []
    results = []
    for number, line in enumerate(path.read_text("utf-8").split("\n"), start=1):
        if not line.strip():
            continue
        try:
            results.append(Result(**json.loads(line)))
        except (ValueError, TypeError):
            raise EvalError(f"Line {number} of {path} is not a result. Remove it.") from None
    return results


def append(path: Path, result: Result) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(asdict(result), ensure_ascii=False) + "\n")


def describe(result: Result) -> str:
    """Return the result's row, with a warning below it if a red tree was committed."""
    tests = [_TEST_WORDS[result.hidden_tests_pass], _TEST_WORDS[result.own_checks_pass]]
    cells = [result.goal, result.mode, result.verdict, *tests, *_spending([result])]
    row = _ROW.format(*cells, result.reason or "").rstrip()
    if result.is_red_commit:
        return f"{row}\n{_red_commit_warning(result)}"
    return row


def summarize(results: list[Result]) -> str:
    """Return a table with a row for each mode, and say whether every commit passes its checks."""
    lines = [_SUMMARY_ROW.format("mode", "goals", *Verdict, "would pass", *_SPENDING)]
    for mode in Mode:
        of_mode = [result for result in results if result.mode == mode]
        if not of_mode:
            continue
        verdicts = [result.verdict for result in of_mode]
        counts = [verdicts.count(verdict) for verdict in Verdict]
        stopped = [result for result in of_mode if result.verdict == Verdict.STOPPED]
        would_pass = sum(result.hidden_tests_pass for result in stopped)
        row = _SUMMARY_ROW.format(mode, len(of_mode), *counts, would_pass, *_spending(of_mode))
        lines.append(row)

    commits = [result for result in results if result.commit]
    red = [result for result in commits if result.is_red_commit]
    lines += ["", f"Commits: {len(commits)}. Commits whose own checks fail: {len(red)}."]
    lines += [_red_commit_warning(result) for result in red]
    return "\n".join(lines)


def _red_commit_warning(result: Result) -> str:
    return f"ERROR: {result.board} WAS COMMITTED, BUT ITS OWN CHECKS FAIL ({result.commit})."


def _spending(results: list[Result]) -> list[int | str]:
    return [
        sum(result.questions for result in results),
        sum(result.runs for result in results),
        sum(result.tokens for result in results),
        _cost(results),
        round(sum(result.seconds for result in results)),
    ]


def _cost(results: list[Result]) -> str:
    known = [result.cost_usd for result in results if result.cost_usd is not None]
    if not known:
        return "-"
    if any(result.cost_estimated for result in results):
        return f"~${sum(known):.2f}"
    return f"${sum(known):.2f}"
