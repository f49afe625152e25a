"""Chooses a check's commands: those frozen on the task, and those of the packages it touches."""

from dataclasses import replace
from pathlib import Path

from tasuki.checks import detection
from tasuki.checks.languages import Project
from tasuki.domain.project import Command, ProjectConfig, Suite
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.git import snapshots
from tasuki.worker.context import RunContext


def commands_for(ctx: RunContext, suite: Suite) -> ProjectConfig:
    """Return the task's project settings, with the commands that this suite and its set-up need.

    A command that could run when the task was created always runs, so that an agent cannot swap
    it for another.
    """
    project = ctx.project
    frozen = project.commands(suite)
    commands = [command for command in frozen if not command.missing]

    configured: list[Command] = []
    packages: list[Project] = []
    if not frozen or len(commands) < len(frozen):
        # What was missing when the task was created may have been added since.
        configured = _configured_now(ctx, suite)
        packages += detection.detect(ctx.workspace.path, committed=False, folder=project.folder)
    if suite in project.detected and not configured:
        packages += detection.detect_touched(ctx.workspace.path, _changed_files(ctx))
    commands += configured or [getattr(package, suite) for package in packages]

    setup = list(project.setup)
    if "setup" in project.detected or not setup:
        setup += [package.setup for package in packages if package.setup]
    project = replace(project, setup=tuple(dict.fromkeys(setup)))

    chosen = tuple(dict.fromkeys(commands)) or frozen
    if suite is Suite.TEST:
        return replace(project, test=chosen)
    return replace(project, lint=chosen)


def _configured_now(ctx: RunContext, suite: Suite) -> list[Command]:
    """Read the commands from the settings in the user's checkout.

    Only those settings are out of the agent's reach, and only if it works in a worktree.
    """
    from tasuki.config import settings

    record = ctx.workspace.record
    if record.kind is not WorkspaceKind.WORKTREE:
        return []
    checks = settings.of_repo(Path(record.repo or "")).checks
    return [Command(shell) for shell in getattr(checks, suite) or ()]


def _changed_files(ctx: RunContext) -> list[str]:
    """List what a commit would change, which includes the work of the task's dependencies."""
    workspace = ctx.workspace
    start = workspace.record.start or workspace.record.base
    if ctx.task.kind is TaskKind.LANDING:
        start = workspace.record.base
    changed = snapshots.changed_paths(workspace.git, start or "HEAD", workspace.current_tree())

    workflow = ctx.resolved.workflow
    if workflow and workflow.on_checkout:
        changed += snapshots.untracked(workspace.git)
    return changed
