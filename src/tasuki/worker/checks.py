"""Runs a project's checks and its set-up, and says on which files they ran."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from tasuki.board.runs.progress import set_checked_tree
from tasuki.checks.empty_suites import TestCount
from tasuki.domain.immutable import immutable
from tasuki.domain.project import Command, Suite
from tasuki.domain.run_facts import RunFacts
from tasuki.domain.runs import Ending, Speaker
from tasuki.domain.states import Outcome
from tasuki.domain.text import Excerpt, fenced, some
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.host import processes
from tasuki.sandbox.commands import Purpose
from tasuki.worker.check_commands import commands_for
from tasuki.worker.context import RunContext

_NOT_FOUND = 127  # the shell's exit status
_NO_TESTS = "it found no tests"


@immutable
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
        name = f"`{self.command.shell}`" + (
            f" in {self.command.folder}" if self.command.folder != "." else ""
        )
        if self.missing:
            return f"{name} checked nothing: {self.missing}."
        return (
            f"{name} passed." if self.passed else f"{name} failed with exit status {self.status}."
        )

    @property
    def report(self) -> str:
        if self.status is None:
            return self.line
        place = f"cd {self.command.folder} && " * (self.command.folder != ".")
        log = fenced(f"$ {place}{self.command.shell}\n{self.output}\nexit status {self.status}")
        return f"{log}\n\n{self.line}" if self.missing else log


def run_suite(ctx: RunContext, suite: Suite) -> Ending:
    origin = commands_for(ctx, suite)
    if not (commands := origin.commands(suite)):
        config = f"{ctx.workspace.record.repo}/.tasuki/config.toml"
        where = (
            "for the next task"
            if ctx.workspace.record.kind is WorkspaceKind.DIR
            else f"and run `tasuki {suite}` again"
        )
        line = f'`{suite} = "make {suite}"`'
        said = f"No {suite} command was found. Put a line like {line} under [checks] in {config} {where}, or skip it."
        return Ending(Outcome.CHECK_FAILED, said, report=said, facts=RunFacts(missing=True))
    if failure := set_up(ctx, origin.setup):
        said = f"The set-up failed. If a dependency was added, update the lock file in {ctx.workspace.path}."
        return Ending(Outcome.CHECK_FAILED, said, report=failure)
    ending = _examine(ctx, commands, tests=suite is Suite.TEST)
    return ending if ending.outcome is Outcome.COMPLETED else replace(ending, error=ending.summary)


def run_all(ctx: RunContext, shells: Sequence[str]) -> Ending:
    """Every check that the project has, and these. A project may lack one kind, but not all."""
    tests, linters = commands_for(ctx, Suite.TEST), commands_for(ctx, Suite.LINT)
    suites = [
        ([*tests.test, *map(Command, shells)], True),
        ([item for item in linters.lint if not item.missing], False),
    ]
    if not any(commands for commands, _ in suites):
        said = f"No check was found. Name one under [checks] in {ctx.workspace.record.repo}/.tasuki/config.toml, or skip."
        return Ending(Outcome.CHECK_FAILED, said, report=said, facts=RunFacts(missing=True))
    if failure := set_up(ctx, list(dict.fromkeys([*tests.setup, *linters.setup]))):
        return Ending(Outcome.CHECK_FAILED, "The set-up failed.", report=failure)
    endings = [_examine(ctx, commands, tests=counted) for commands, counted in suites if commands]
    bad = [ending for ending in endings if ending.outcome is not Outcome.COMPLETED]
    told = bad or endings
    return replace(
        told[0],
        summary=" ".join(ending.summary for ending in told),
        report="\n\n".join(ending.report for ending in told),
    )


def run_own(ctx: RunContext, shells: Sequence[str]) -> Ending | None:
    """A task's --check commands. Return how they failed, if they did."""
    for _ in range(
        ctx.board.limits.attempts
    ):  # a check that was killed is no reason to pay the agent again
        if (
            ending := _examine(ctx, list(map(Command, shells)), tests=True)
        ).outcome is not Outcome.CRASHED:
            break
    if any(command["exit_status"] == _NOT_FOUND for command in ending.facts.commands or ()):
        ending = replace(ending, outcome=Outcome.FAILED)  # nor is a program that is not installed
    return (
        None
        if ending.outcome is Outcome.COMPLETED
        else replace(ending, error=f"{ending.summary}\n\n{ending.report}")
    )


def set_up(ctx: RunContext, commands: Sequence[Command]) -> str | None:
    """Install a worktree's dependencies, unless that was done for these manifests. Return the report of a failure."""
    workspace = ctx.workspace
    if workspace.record.kind is not WorkspaceKind.WORKTREE or not commands:
        return None
    from tasuki.checks import detection

    with workspace.locked():
        if workspace.record.set_up == detection.digest(workspace.path, commands):
            return None
        with watched(ctx):
            results = [_run(ctx, command, Purpose.SETUP, tests=False) for command in commands]
        # A package manager that is not installed stops no agent; the checks will say that it is missing.
        if failed := [
            result for result in results if not result.passed and result.status is not None
        ]:
            return "\n\n".join(result.report for result in failed)
        if all(result.passed for result in results):
            workspace.update(set_up=detection.digest(workspace.path, commands))
    return None


@dataclass
class Watch:
    tree: str | None = None
    created: Sequence[str] = ()
    changed: Sequence[str] = ()


@contextmanager
def watched(ctx: RunContext) -> Iterator[Watch]:
    """Files that appear in here are nobody's work. If it is cut short, the next save sorts them out."""
    workspace, watch = ctx.workspace, Watch()
    if not workspace.in_git:
        yield watch
        return
    watch.tree = workspace.begin_check(ctx.run.id)
    yield watch
    with workspace.locked():
        watch.created, watch.changed = workspace.sort_out()
        set_checked_tree(ctx.board, ctx.run.id, None)


def _examine(ctx: RunContext, commands: Sequence[Command], *, tests: bool) -> Ending:
    with watched(ctx) as watch:
        results = [_run(ctx, command, Purpose.CHECK, tests=tests) for command in commands]
    results = [result for result in results if not _is_covered(result, results)]
    bad = [result for result in results if not result.passed]
    lines = [result.line for result in bad or results]
    reports = [result.report for result in results if result.passed] + [
        result.report for result in bad
    ]
    if watch.changed:
        voided = f"The result is void: {some(watch.changed)} changed while the check ran. A check must not edit."
        lines.append(voided)
        reports.append(voided)
    if watch.created:
        lines.append(f"Made while it ran, and so not part of the work: {some(watch.created, 3)}.")
    if watch.tree:
        reports.append(f"Ran on the tree {watch.tree}.")
    if any(result.status is not None and processes.was_killed(result.status) for result in bad):
        outcome = Outcome.CRASHED
    else:
        outcome = Outcome.CHECK_FAILED if bad or watch.changed else Outcome.COMPLETED
    facts = RunFacts(
        tree=watch.tree,
        commands=tuple(
            {"command": result.command.shell, "exit_status": result.status} for result in results
        ),
        missing=True if bad and all(result.missing for result in bad) else None,
    )
    return Ending(outcome, " ".join(lines), report="\n\n".join(reports), facts=facts)


def _is_covered(result: Result, results: Sequence[Result]) -> bool:
    """A monorepo has its checks at the top or in its packages. So one level may have none if the other has."""
    if not result.command.missing and result.missing != _NO_TESTS:
        return False
    folder = Path(result.command.folder)
    for other in results:
        same_tool = other.command.probe and other.command.probe == result.command.probe
        nested = folder.is_relative_to(other.command.folder) or Path(
            other.command.folder
        ).is_relative_to(folder)
        if same_tool and nested and not other.missing:
            return True
    return False


def _run(ctx: RunContext, command: Command, purpose: Purpose, *, tests: bool) -> Result:
    folder = ctx.workspace.path / command.folder
    # With CI set, nothing watches or prompts.
    env = ctx.env_in(command.folder) | {"PWD": str(folder), "CI": "true"}
    missing = command.missing or (None if folder.is_dir() else "the folder is gone")
    if (
        not missing
        and command.probe
        and ctx.workspace.sandbox.capture(
            purpose, ["/bin/sh", "-c", command.probe], folder, env
        ).returncode
    ):
        missing = f"it is not installed (`{command.probe}` fails)"
    if missing:
        ctx.transcript.entry(Speaker.TASUKI, Result(command, missing=missing).line)
        return Result(command, missing=missing)

    output, count = Excerpt(ctx.board.limits.text // 2), TestCount()

    def read(line: str) -> None:
        output.add(line := ctx.transcript.entry(Speaker.OUTPUT, line))
        count.read(line)

    ctx.supervisor.check()
    ctx.transcript.entry(Speaker.TOOL, command.shell)
    status = ctx.workspace.sandbox.stream(
        purpose, ["/bin/sh", "-c", command.shell], folder, env, read
    )
    ctx.transcript.entry(Speaker.TASUKI, f"exit status {status}")
    if status == _NOT_FOUND:
        missing = "a program that it needs is not installed"
    elif (
        tests and count.empty and status in (0, 1, 5)
    ):  # what runners exit with when they find nothing
        missing = _NO_TESTS
    return Result(command, status, output.text(), missing)
