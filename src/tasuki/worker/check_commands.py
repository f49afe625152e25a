"""Chooses the commands of a check: those that are frozen on the task, and those of the packages that it touches."""

from dataclasses import replace
from pathlib import Path

from tasuki.domain.project import Command, ProjectConfig, Suite
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.git import snapshots
from tasuki.worker.context import RunContext


def commands_for(ctx: RunContext, suite: Suite) -> ProjectConfig:
    """Return the task's origin, with all the commands that this suite and its set-up need now.

    A command that could run when the task was created always runs, so an agent cannot swap it for another.
    """
    from tasuki.checks import detection

    origin, top = ctx.job.project, ctx.workspace.path
    frozen = origin.commands(suite)
    commands = [command for command in frozen if not command.missing]
    is_incomplete = not frozen or len(commands) < len(frozen)
    named = _named_since(ctx, suite) if is_incomplete else []
    projects = []
    if is_incomplete:  # What was missing may have been added since.
        projects += detection.detect(top, committed=False, folder=origin.folder)
    if suite in origin.detected and not named:
        projects += detection.detect_touched(top, _changed_files(ctx))
    commands += named or [getattr(project, suite) for project in projects]

    setup = list(origin.setup)
    if "setup" in origin.detected or not setup:
        setup += [project.setup for project in projects if project.setup]
    chosen = tuple(dict.fromkeys(commands)) or frozen
    origin = replace(origin, setup=tuple(dict.fromkeys(setup)))
    return replace(origin, test=chosen) if suite is Suite.TEST else replace(origin, lint=chosen)


def _named_since(ctx: RunContext, suite: Suite) -> list[Command]:
    """Only the checkout's settings are out of the agent's reach, and only from a worktree."""
    from tasuki.config import settings

    record = ctx.workspace.record
    if record.kind is not WorkspaceKind.WORKTREE:
        return []
    named = getattr(settings.of_repo(Path(record.repo or "")).checks, suite)
    return [Command(shell) for shell in named or ()]


def _changed_files(ctx: RunContext) -> list[str]:
    """List what a commit would change, which includes the work of the task's dependencies."""
    workspace, record = ctx.workspace, ctx.workspace.record
    start = record.base if ctx.job.task.config.landing else record.start or record.base
    changed = snapshots.changed_paths(workspace.git, start or "HEAD", workspace.files())
    if ctx.job.workflow and ctx.job.workflow.on_checkout:
        changed += snapshots.untracked(workspace.git)
    return changed
