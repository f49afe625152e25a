"""Pushes and fetches a workspace's saves, so that whichever host needs them has them."""

from collections.abc import Iterable
from pathlib import Path

from tasuki.board import Board
from tasuki.board.read.resolved_task import resolve_task
from tasuki.domain.errors import ProgramFailed, Refused
from tasuki.domain.messages import some_of
from tasuki.domain.workspaces import WorkspaceRecord
from tasuki.git import remotes
from tasuki.git.command import Git
from tasuki.host import locks


def repo_of(board: Board, workspace: WorkspaceRecord) -> Path:
    """Return the user's checkout or, on another host, a bare repository of Tasuki's own."""
    if board.is_here(workspace.home) or not workspace.remote:
        return Path(workspace.repo or workspace.path)

    import hashlib

    name = hashlib.sha256(workspace.remote.encode()).hexdigest()[:16]
    return board.folder.path / "repos" / name


def set_aside_prefix(board: Board, workspace_id: int) -> str:
    """Return how the refs begin that hold what a host still had when the work came back to it."""
    return f"refs/tasuki/left/{board.uid}/{workspace_id}/"


def fetch_saves(board: Board, repo: Git, workspaces: Iterable[WorkspaceRecord]) -> None:
    """Make sure that the repository has the last commit of each workspace."""
    for workspace in workspaces:
        commit = workspace.saved or workspace.head
        if commit and (board.shared or workspace.remote):
            _fetch_commit(board, repo, workspace, commit)


def push_save(board: Board, repo: Git, workspace: WorkspaceRecord) -> str | None:
    """Push the last save if the remote lacks it, and return the save that the remote now has.

    A push that fails is only logged. The work then stays tied to this host.
    """
    if not board.shared or not workspace.remote:
        return workspace.pushed
    if not workspace.saved or workspace.saved == workspace.pushed:
        return workspace.pushed

    try:
        _require_no_secret(board, repo, workspace)
        remotes.push_save(
            repo, workspace.remote, workspace.saved, board.uid, workspace.id, board.host
        )
    except (ProgramFailed, Refused) as error:
        from tasuki.host import logs

        cause = " ".join(str(error).split())
        warning = f"The files of #{workspace.id} stay on this host: {cause}"
        logs.warn_in(board.folder, __name__, warning)
        return workspace.pushed
    return workspace.saved


def _fetch_commit(board: Board, repo: Git, workspace: WorkspaceRecord, commit: str) -> None:
    with locks.holding(board.folder.lock("fetch")):
        is_own_repo = repo.folder.is_relative_to(board.folder.path)
        if is_own_repo and not (repo.folder / "HEAD").exists():
            repo.folder.mkdir(parents=True, exist_ok=True)
            repo("init", "--quiet", "--bare")
        if workspace.remote and not repo.commit_at(commit):
            remotes.fetch(repo, workspace.remote, board.uid)

    if repo.folder.is_dir() and repo.commit_at(commit):
        return
    host = workspace.host or workspace.home
    if workspace.remote:
        raise Refused("workspaces.files_not_pushed", id=workspace.id, host=host)
    raise Refused("workspaces.files_on_other_host", id=workspace.id, host=host)


def _require_no_secret(board: Board, repo: Git, workspace: WorkspaceRecord) -> None:
    """Refuse if any commit that the push would send holds a secret."""
    from tasuki.secrets import scanning

    assert workspace.saved and workspace.head
    candidates = (workspace.start, workspace.pushed)
    on_remote = [commit for commit in candidates if commit and repo.commit_at(commit)]
    if not on_remote:
        on_remote = [workspace.head]

    mask = scanning.mask_for(resolve_task(board, workspace.id), workspace)
    names = scanning.in_history(repo, mask, workspace.saved, *on_remote)
    if names:
        raise Refused("workspaces.secret_not_pushed", files=some_of(sorted(names)))
