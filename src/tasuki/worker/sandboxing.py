"""Connects a run to the sandbox of its workspace."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from tasuki.domain.sandbox import SandboxKind, SandboxMode
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.host.environment import Env
from tasuki.runners import own_scripts
from tasuki.runners.protocol import Runner
from tasuki.sandbox.commands import UNCONFINED, Sandbox
from tasuki.sandbox.mounts import Mode
from tasuki.sandbox.user_tools import skills
from tasuki.worker.context import RunContext
from tasuki.worker.permissions import checkout_of
from tasuki.workspaces import sandbox_choice


@contextmanager
def phase(ctx: RunContext) -> Iterator[None]:
    """Let the block use the sandbox, if the task has one, and leave nothing running in it."""
    confinement = ctx.workspace.confinement
    if not confinement:
        yield
        return

    confinement.get_variables = lambda: ctx.env
    confinement.on_refusal = ctx.transcript.refused
    confinement.before_writing = lambda: _can_undo_changes(ctx)
    if ctx.makes_the_attempt:
        ctx.transcript.sandbox(SandboxKind.TASUKI)  # An agent's runner may yet decline it.
    try:
        yield
    finally:
        confinement.end_phase()


def for_runner(ctx: RunContext, runner: Runner, command: str | None) -> Sandbox:
    """Return the sandbox for the task's own agent or shell command."""
    confinement = ctx.workspace.confinement
    if not confinement or not getattr(runner, "USES_SANDBOX", False):
        return UNCONFINED

    scripts = own_scripts.started_by(command or "")
    confinement.begin_agents_turn(scripts, read_only=not ctx.resolved.edits)
    ctx.supervisor.watch_sandbox(confinement.box)
    ctx.transcript.on_result = confinement.box.notice_refusals
    return ctx.workspace.sandbox


def give_to_commands(ctx: RunContext, env: Env, *, without: Collection[str]) -> None:
    """Set the variables that the agent's commands get inside the sandbox."""
    assert ctx.workspace.confinement
    variables = {name: value for name, value in env.items() if name not in without}
    ctx.workspace.confinement.get_variables = variables.copy


def show_skills(ctx: RunContext, runner: Runner, sandbox: Sandbox, env: Env) -> list[Path]:
    """Show the user's skills for this agent in the sandbox, and return the folders that hold them.

    Call this before the sandbox starts, because a new mount would start it again.
    """
    if not hasattr(runner, "skill_folders"):
        return []

    open_to_runs = [ctx.workspace.path.resolve(), checkout_of(ctx).resolve()]
    mounts = skills.mounts(runner.skill_folders(env), open_to_runs)
    if sandbox.box:
        sandbox.box.add_mounts(mounts)
    return [mount.path for mount in mounts if mount.mode is Mode.READ]


def holds_commands(runner: Runner, sandbox: Sandbox) -> bool:
    """Say whether the agent's commands are under all the limits of Tasuki's sandbox."""
    return sandbox.box is not None and not getattr(runner, "CONFINES_ONLY_FILES", False)


def asks(ctx: RunContext, runner: Runner, sandbox: Sandbox) -> bool:
    """Say whether a person is asked about what the agent does."""
    if not holds_commands(runner, sandbox) and not _is_off(ctx):
        return True
    return ctx.resolved.edits and not _can_undo_changes(ctx)


def record(ctx: RunContext, runner: Runner, sandbox: Sandbox, env: Env) -> None:
    """Record on the run which sandbox holds its agent's commands."""
    if holds_commands(runner, sandbox):
        ctx.transcript.sandbox(SandboxKind.TASUKI)
    elif hasattr(runner, "has_own_sandbox") and not _is_off(ctx) and runner.has_own_sandbox(env):
        ctx.transcript.sandbox(SandboxKind.AGENT)
    elif ctx.task.by_agent:
        ctx.transcript.sandbox(SandboxKind.NONE)


def _can_undo_changes(ctx: RunContext) -> bool:
    """Say whether the run's changes can be undone. The user's own folder needs a checkpoint."""
    if ctx.workspace.record.kind is not WorkspaceKind.DIR:
        return True

    from tasuki.worker import own_folder

    return own_folder.keep_checkpoint(ctx)


def _is_off(ctx: RunContext) -> bool:
    return sandbox_choice.mode(ctx.board.folder.home) is SandboxMode.OFF
