"""A run's rights, and the wait for a person when its agent wants more."""

import time
from pathlib import Path

from tasuki.board.permissions import is_asking_permission, request_permission
from tasuki.domain.errors import Refused
from tasuki.domain.permissions import Permission
from tasuki.domain.profiles import Profile, Tool
from tasuki.domain.runs import Ending, Speaker
from tasuki.domain.states import Outcome
from tasuki.domain.text import one_line
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.git import checkouts
from tasuki.runners.protocol import Runner
from tasuki.runners.rights import Rights, Wish
from tasuki.worker.context import RunContext
from tasuki.worker.supervisor import TICK, Stopped


def rights_of(ctx: RunContext, profile: Profile, given: Path) -> Rights:
    tools, beside = profile.ceiling, ctx.workspace.beside
    project = [command.stem or command.shell for command in ctx.job.own_commands]
    return Rights(
        workspace=ctx.workspace.path,
        tools=tools,
        allowed=(*project, *profile.allow) if ctx.job.edits else (),
        denied=profile.deny,
        web=profile.web and Tool.WEB in tools,
        disposable=ctx.workspace.record.kind is not WorkspaceKind.DIR,
        readable=(given, *([beside] if beside and beside.is_dir() else [])),
    )


def permit(ctx: RunContext, rights: Rights, wish: Wish) -> bool:
    allowed = rights.judge(wish)
    if allowed is None:
        allowed = _ask(ctx, Permission(ctx.mask(wish.permission.target), wish.tool))
    if not allowed:
        ctx.transcript.denied(str(wish))
    return allowed


def checkout_of(ctx: RunContext) -> Path:
    """Return the top of the user's repository that the workspace belongs to, or else the workspace."""
    workspace = ctx.workspace
    if (workspace.repo.folder / ".git").exists():  # another host has only a bare repository
        return workspace.repo.folder
    if workspace.record.kind is WorkspaceKind.DIR:
        return checkouts.top_of(workspace.path) or workspace.path
    return workspace.path


def require_trust(ctx: RunContext, runner: Runner) -> None:
    from tasuki.config import trust

    folder = ctx.workspace.path
    owner = Path(ctx.workspace.record.repo or checkouts.top_of(folder) or folder)
    privileges = trust.of_agent_files(folder, runner, checkout_of(ctx))
    if lacking := trust.lacking(ctx.board.folder.home, owner, privileges):
        raise Refused(
            f"This needs your trust first: {'; '.join(lacking)}\nRun `tasuki trust` in {owner}, then retry."
        )


def _ask(ctx: RunContext, permission: Permission) -> bool:
    """The agent waits a while, so that an answer costs no new start. After that the run gives up its slot."""
    board, deadline = ctx.board, time.monotonic() + ctx.board.limits.permission_wait
    with ctx.supervisor.patient():
        while (decision := request_permission(board, ctx.run.id, permission)) is None:
            ctx.transcript.entry(
                Speaker.TASUKI,
                f"It waits for a person to let it {one_line(str(permission.message), 200)}",
            )
            while is_asking_permission(board, ctx.run.task):
                ctx.supervisor.check()
                if time.monotonic() > deadline:
                    raise Stopped(
                        Ending(
                            Outcome.BLOCKED,
                            f"It stopped, to wait for leave to {permission.message}",
                            unanswered=True,
                        )
                    )
                time.sleep(TICK)
    return decision
