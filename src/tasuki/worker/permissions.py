"""Decides what a run's agent may do, and waits for a person when the agent asks for more."""

import time
from pathlib import Path

from tasuki.board.permissions import (
    denial_note,
    is_asking_permission,
    list_grants,
    request_permission,
)
from tasuki.domain.permissions import Permission
from tasuki.domain.profiles import Profile, Tool
from tasuki.domain.runs import Ending, Speaker
from tasuki.domain.states import Outcome
from tasuki.domain.text import one_line
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.git import checkouts
from tasuki.runners.rights import Rights, Wish
from tasuki.sandbox.mounts import View
from tasuki.worker.context import RunContext
from tasuki.worker.supervisor import TICK, Stopped


def rights_of(
    ctx: RunContext,
    profile: Profile,
    given: list[Path],
    *,
    view: View | None = None,
    asks: bool = True,
) -> Rights:
    """Return what the agent may do without asking. `given` has its attachments and skills."""
    tools = profile.possible_tools
    allowed: tuple[str, ...] = ()
    if ctx.resolved.edits or view:
        checks = [command.stem or command.shell for command in ctx.resolved.allowed_commands]
        allowed = (*checks, *profile.allow)
    else:
        tools -= {Tool.SHELL}  # Only the sandbox can keep a command from changing files.

    readable = list(given)
    parents_files = ctx.workspace.parent_folder
    if parents_files and parents_files.is_dir():
        readable.append(parents_files)

    return Rights(
        workspace=ctx.workspace.path,
        tools=tools,
        allowed=allowed,
        denied=profile.deny,
        web=profile.web and Tool.WEB in tools,
        disposable=ctx.workspace.record.kind is not WorkspaceKind.DIR,
        readable=tuple(readable),
        asks=asks,
        view=view,
    )


def permit(ctx: RunContext, rights: Rights, request: Wish) -> bool:
    """Decide on an agent's request by its rights, or else ask a person."""
    allowed = rights.judge(request)
    if allowed is False and _is_open_site(ctx, rights, request):
        allowed = None if request.by_rule else True

    note = ""
    if allowed is None:
        permission = Permission(ctx.mask(request.permission.target), request.tool)
        allowed = _ask(ctx, permission)
        note = denial_note(ctx.board, ctx.run.task, permission)
    elif not allowed:
        access, box = rights.missing_access(request), ctx.workspace.sandbox.box
        if access and box:
            box.refuse(access)
            ctx.observations.denial_note = box.notice_for(access)
            return False

    if not allowed:
        ctx.observations.denial_note = note
        ctx.transcript.denied(str(request))
    return allowed


def checkout_of(ctx: RunContext) -> Path:
    """Return the top of the user's repository that the workspace belongs to, or the workspace."""
    workspace = ctx.workspace
    # Another host has only a bare repository, which has no `.git`.
    if (workspace.repo.folder / ".git").exists():
        return workspace.repo.folder
    if workspace.record.kind is WorkspaceKind.DIR:
        return checkouts.top_of(workspace.path) or workspace.path
    return workspace.path


def _is_open_site(ctx: RunContext, rights: Rights, request: Wish) -> bool:
    """Say whether the sandbox, or an earlier `always`, lets a web tool reach a site."""
    box, profile = ctx.workspace.sandbox.box, ctx.resolved.profile
    if not (box and profile and request.tool is Tool.WEB and Tool.WEB in rights.tools):
        return False
    access = rights.missing_access(request)
    if access and box.allows_host(access.target):
        return True
    grants = list_grants(ctx.board, profile.source)
    return any(grant.permission == request.permission for grant in grants)


def _ask(ctx: RunContext, permission: Permission) -> bool:
    """Ask a person for a permission, and return the decision.

    The agent waits for a while, so that an answer does not cost a new start. After that the run
    stops, and so gives up its slot.
    """
    stem = None
    if permission.tool is Tool.SHELL:
        from tasuki.runners.command_stems import stem_of

        stem = stem_of(permission.target)

    deadline = time.monotonic() + ctx.board.limits.permission_wait
    with ctx.supervisor.clock_paused():
        while True:
            decision = request_permission(ctx.board, ctx.run.id, permission, stem)
            if decision is not None:
                return decision
            request = one_line(str(permission.message), 200)
            ctx.transcript.entry(Speaker.TASUKI, f"The agent waits for permission to {request}")
            _wait_for_answer(ctx, permission, deadline)


def _wait_for_answer(ctx: RunContext, permission: Permission, deadline: float) -> None:
    while is_asking_permission(ctx.board, ctx.run.task):
        ctx.supervisor.raise_if_stopped()
        if time.monotonic() > deadline:
            summary = f"The agent stopped to wait for permission to {permission.message}"
            raise Stopped(Ending(Outcome.BLOCKED, summary, unanswered=True))
        time.sleep(TICK)
