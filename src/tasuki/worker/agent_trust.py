"""Keeps an agent from starting if it would act on files that the user has not trusted."""

from pathlib import Path

from tasuki.config import trust
from tasuki.domain.errors import Refused
from tasuki.domain.folder_changes import shown_name
from tasuki.domain.messages import Message, some_of
from tasuki.domain.runs import Speaker
from tasuki.domain.text import one_line
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.git import checkouts
from tasuki.runners import env_files
from tasuki.runners.protocol import Runner
from tasuki.worker.context import RunContext
from tasuki.worker.permissions import checkout_of

_LONGEST_PRIVILEGE = 300  # A hook can be a whole script. `tasuki trust` shows all of it.


def require_trust(ctx: RunContext, runner: Runner) -> None:
    """Raise Refused unless every file that steers the agent is the user's own, or is trusted."""
    _set_aside_abandoned_files(ctx)
    folder = ctx.workspace.path
    checkout = checkout_of(ctx)
    paths = [path for _, path in trust.agent_files(folder, runner, checkout)]
    if not paths:
        return
    _refuse_files_of_live_runs(ctx, runner, paths)

    repo = _repository_of(ctx)
    disposable = ctx.workspace.record.kind is not WorkspaceKind.DIR
    privileges = trust.of_agent_files(folder, runner, checkout, disposable=disposable)
    untrusted = trust.not_granted(ctx.board.folder.home, repo, privileges)
    if not untrusted:
        return

    if disposable and checkout != folder:
        # `tasuki trust` goes by the checkout, so it would not help with any other file.
        trustable = trust.of_agent_files(checkout, runner)
        others = [privilege for privilege in untrusted if privilege not in trustable]
        if others:
            raise Refused("own_folder.from_earlier_run", privileges=others, folder=folder)
    raise Refused("worker.needs_trust", privileges=untrusted, folder=repo)


def trusts(ctx: RunContext, privilege: Message) -> bool:
    """Say whether the user has granted a privilege. If not, note that the run goes without it."""
    repo = _repository_of(ctx)
    if not trust.not_granted(ctx.board.folder.home, repo, [privilege]):
        return True
    shortened = one_line(str(privilege), _LONGEST_PRIVILEGE)
    notice = Message("catalog.left_out", privileges=[shortened], repo=repo)
    ctx.transcript.entry(Speaker.TASUKI, str(notice))
    return False


def _repository_of(ctx: RunContext) -> Path:
    folder = ctx.workspace.path
    return Path(ctx.workspace.record.repo or checkouts.top_of(folder) or folder)


def _set_aside_abandoned_files(ctx: RunContext) -> None:
    """Deal with the files of runs that have ended without a worker, before an agent loads them."""
    if not any(ctx.board.folder.guard_notes.glob("*.json")):
        return

    from tasuki.workspaces.own_folder import guarded_files

    renamed = [shown_name(str(path)) for path in guarded_files.set_aside_abandoned(ctx.board)]
    if renamed:
        notice = Message("own_folder.set_aside", files=some_of(renamed))
        ctx.transcript.entry(Speaker.TASUKI, str(notice))


def _refuse_files_of_live_runs(ctx: RunContext, runner: Runner, paths: list[Path]) -> None:
    """Refuse the files that a live run has created. They are set aside only when it ends."""
    from tasuki.workspaces.own_folder import guarded_files

    for path in paths:
        is_new = guarded_files.is_from_live_run(ctx.board.folder, path)
        if is_new and not env_files.is_ordinary(path, runner):
            raise Refused("own_folder.from_live_run", program=runner.PROGRAM, path=path)
