"""A workspace's commits on whichever host needs them."""

from collections.abc import Iterable
from pathlib import Path

from tasuki.board import Board
from tasuki.board.read.resolved_task import resolve_task
from tasuki.domain.errors import ProgramFailed, Refused
from tasuki.domain.text import some
from tasuki.domain.workspaces import WorkspaceRecord
from tasuki.git import remotes
from tasuki.git.command import Git
from tasuki.host import locks

_AGAIN = " Their push failed: `tasuki doctor` there says why, and a dispatcher there tries again."


def repo_of(board: Board, workspace: WorkspaceRecord) -> Path:
    """The user's checkout or, on another host, a bare repository of Tasuki's own."""
    if board.is_here(workspace.home) or not workspace.remote:
        return Path(workspace.repo or workspace.path)
    import hashlib

    return board.folder.path / "repos" / hashlib.sha256(workspace.remote.encode()).hexdigest()[:16]


def gather(board: Board, repo: Git, workspaces: Iterable[WorkspaceRecord]) -> None:
    """See that the repository has their commits."""
    for workspace in workspaces:
        if not (wanted := workspace.saved or workspace.head) or not (
            board.shared or workspace.remote
        ):
            continue
        with locks.holding(board.folder.lock("fetch")):
            if (
                repo.folder.is_relative_to(board.folder.path)
                and not (repo.folder / "HEAD").exists()
            ):
                repo.folder.mkdir(parents=True, exist_ok=True)
                repo("init", "--quiet", "--bare")
            if workspace.remote and not repo.commit_at(wanted):
                remotes.fetch(repo, workspace.remote, board.uid)
        if not (repo.folder.is_dir() and repo.commit_at(wanted)):
            raise Refused(
                f"The files of #{workspace.id} are only on {workspace.host or workspace.home}."
                + _AGAIN * bool(workspace.remote)
            )


def send(board: Board, repo: Git, workspace: WorkspaceRecord) -> str | None:
    """Return the commit that the remote now has. If the push fails, the work stays tied to this host."""
    if (
        board.shared
        and workspace.remote
        and workspace.saved
        and workspace.saved != workspace.pushed
    ):
        try:
            _require_no_secret(board, repo, workspace)
            remotes.send(
                repo, workspace.remote, workspace.saved, board.uid, workspace.id, board.host
            )
        except (ProgramFailed, Refused) as error:
            with board.folder.log.open("a") as log:
                log.write(
                    f"The files of #{workspace.id} stay on this host: {' '.join(str(error).split())}\n"
                )
        else:
            return workspace.saved
    return workspace.pushed


def _require_no_secret(board: Board, repo: Git, workspace: WorkspaceRecord) -> None:
    from tasuki.secrets import scanning

    assert workspace.saved and workspace.head
    known = [
        commit
        for commit in (workspace.start, workspace.pushed)
        if commit and repo.commit_at(commit)
    ]
    mask = scanning.mask_for(resolve_task(board, workspace.id), workspace)
    if names := scanning.in_history(repo, mask, workspace.saved, *known or [workspace.head]):
        raise Refused(f"They are not pushed, because there is a secret in {some(sorted(names))}.")
