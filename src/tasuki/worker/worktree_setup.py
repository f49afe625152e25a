"""Installs a project's dependencies in a worktree."""

from collections.abc import Sequence

from tasuki.checks import detection
from tasuki.domain.project import Command
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.sandbox.commands import Purpose
from tasuki.worker.context import RunContext
from tasuki.worker.file_watch import watching_files
from tasuki.worker.project_commands import run_command


def set_up(ctx: RunContext, commands: Sequence[Command]) -> str | None:
    """Run the set-up, unless it has run for these manifests. Return the report of a failure."""
    workspace = ctx.workspace
    if workspace.record.kind is not WorkspaceKind.WORKTREE or not commands:
        return None

    with workspace.locked():
        if workspace.record.set_up == detection.digest(workspace.path, commands):
            return None
        with watching_files(ctx):
            results = [
                run_command(ctx, command, Purpose.SETUP, expects_tests=False)
                for command in commands
            ]

        # A package manager that is not installed stops no agent. The checks will report it.
        failed = [result for result in results if result.status is not None and not result.passed]
        if failed:
            return "\n\n".join(result.report for result in failed)
        if all(result.passed for result in results):
            workspace.update(set_up=detection.digest(workspace.path, commands))
    return None
