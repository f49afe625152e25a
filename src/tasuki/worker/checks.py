"""Runs a project's checks and its set-up, and says on which files they ran."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from tasuki.domain.runs import Ending, Speaker
from tasuki.domain.states import Outcome
from tasuki.domain.tasks import Command, Kind, Suite
from tasuki.domain.text import Excerpt, fenced, some
from tasuki.host import processes
from tasuki.worker.setting import Setting
from tasuki.workspaces.empty_suites import TestCount


@dataclass(frozen=True)
class Result:
    command: Command
    status: int | None = None
    output: str = ""
    missing: str | None = None  # why it showed nothing, either way

    @property
    def passed(self) -> bool:
        return self.status == 0 and not self.missing

    @property
    def line(self) -> str:
        name = f"`{self.command.shell}`" + (f" in {self.command.folder}" if self.command.folder != "." else "")
        if self.missing:
            return f"{name} checked nothing: {self.missing}."
        return f"{name} passed." if self.passed else f"{name} failed with exit status {self.status}."

    @property
    def report(self) -> str:
        if self.status is None:
            return self.line
        place = f"cd {self.command.folder} && " * (self.command.folder != ".")
        log = fenced(f"$ {place}{self.command.shell}\n{self.output}\nexit status {self.status}")
        return f"{log}\n\n{self.line}" if self.missing else log


def run_suite(here: Setting, suite: Suite) -> Ending:
    if not (commands := here.job.origin.commands(suite)):
        said = f"No {suite} command was found for this project. Name one under [checks] in .tasuki/config.toml."
        return Ending(Outcome.CHECK_FAILED, said, {"missing": True}, said)
    if failure := set_up(here):
        return Ending(Outcome.CHECK_FAILED, "The worktree could not be set up.", report=failure)
    ending = _examine(here, commands, tests=suite is Suite.TEST)
    return ending if ending.outcome is Outcome.COMPLETED else replace(ending, error=ending.summary)


def run_own(here: Setting, shells: Sequence[str]) -> Ending | None:
    """A task's --check commands. Return how they failed, if they did."""
    ending = _examine(here, [Command(shell) for shell in shells], tests=True)
    return (
        None if ending.outcome is Outcome.COMPLETED else replace(ending, error=f"{ending.summary}\n\n{ending.report}")
    )


def set_up(here: Setting) -> str | None:
    """Install a worktree's dependencies, unless that was done for these manifests. Return the report of a failure."""
    workplace, commands = here.workplace, here.job.origin.setup
    if workplace.record.kind is not Kind.WORKTREE or not commands:
        return None
    from tasuki.workspaces import detection

    with workplace.locked():
        if workplace.record.set_up == detection.digest(workplace.path, commands):
            return None
        with watched(here):
            results = [_run(here, command, tests=False) for command in commands]
        # A package manager that is not installed stops no agent; the checks will say that it is missing.
        if failed := [result for result in results if not result.passed and result.status is not None]:
            return "\n\n".join(result.report for result in failed)
        if all(result.passed for result in results):
            workplace.update(set_up=detection.digest(workplace.path, commands))
    return None


@dataclass
class Watch:
    tree: str | None = None
    changed: Sequence[str] = ()


@contextmanager
def watched(here: Setting) -> Iterator[Watch]:
    """Files that appear in here are nobody's work. If it is cut short, the next save sorts them out."""
    workplace, watch = here.workplace, Watch()
    if not workplace.in_git:
        yield watch
        return
    with workplace.locked():
        # Beside a check that is already running, the files are those that it started on, without its litter.
        watch.tree = here.board.tree_under_check(workplace.record.id) or workplace.files()
        here.board.note_tree(here.run.id, watch.tree)
    yield watch
    with workplace.locked():
        watch.changed = workplace.sort_out()
        here.board.note_tree(here.run.id, None)


def _examine(here: Setting, commands: Sequence[Command], *, tests: bool) -> Ending:
    with watched(here) as watch:
        results = [_run(here, command, tests=tests) for command in commands]
    bad = [result for result in results if not result.passed]
    lines = [result.line for result in bad or results]
    reports = [result.report for result in results if result.passed] + [result.report for result in bad]
    if watch.changed:
        voided = f"The result is void: {some(watch.changed)} changed while the check ran. A check must not edit."
        lines.append(voided)
        reports.append(voided)
    if watch.tree:
        reports.append(f"Ran on the tree {watch.tree}.")
    if any(result.status is not None and processes.was_killed(result.status) for result in bad):
        outcome = Outcome.CRASHED
    else:
        outcome = Outcome.CHECK_FAILED if bad or watch.changed else Outcome.COMPLETED
    metadata = {
        "tree": watch.tree,
        "commands": [{"command": result.command.shell, "exit_status": result.status} for result in results],
        **({"missing": True} if bad and all(result.missing for result in bad) else {}),
    }
    return Ending(outcome, " ".join(lines), metadata, "\n\n".join(reports))


def _run(here: Setting, command: Command, *, tests: bool) -> Result:
    folder = here.workplace.path / command.folder
    env = here.env | {"PWD": str(folder), "CI": "true", "NO_COLOR": "1"}  # so that nothing watches or prompts
    missing = command.missing or (None if folder.is_dir() else "the folder is gone")
    if not missing and command.probe and processes.capture(["/bin/sh", "-c", command.probe], folder, env).returncode:
        missing = f"it is not installed (`{command.probe}` fails)"
    if missing:
        here.journal.entry(Speaker.TASUKI, Result(command, missing=missing).line)
        return Result(command, missing=missing)

    output, count = Excerpt(here.board.limits.text // 2), TestCount()

    def read(line: str) -> None:
        output.add(line := here.journal.entry(Speaker.OUTPUT, line))
        count.read(line)

    here.supervisor.check()
    here.journal.entry(Speaker.TOOL, command.shell)
    status = processes.stream(["/bin/sh", "-c", command.shell], folder, env, read)
    here.journal.entry(Speaker.TASUKI, f"exit status {status}")
    if status == 127:
        missing = "a program that it needs is not installed"
    elif tests and count.empty and status in (0, 1, 5):  # what runners exit with when they find nothing
        missing = "it found no tests"
    return Result(command, status, output.text(), missing)
