"""What a person has changed in a worktree by hand, on a board where the work can move between hosts."""

from tasuki import runners
from tasuki.board import Board
from tasuki.board.hosts import expect_host
from tasuki.board.read.records import runs_beneath
from tasuki.board.read.serializers import get_outlines
from tasuki.board.read.workspaces import live_runs_in
from tasuki.domain.errors import Refused
from tasuki.domain.hosts import Host, Service
from tasuki.domain.text import some
from tasuki.git import snapshots
from tasuki.workspaces.workspace import Workspace


def share_hand_edits(board: Board, task: int) -> None:
    """Before the work goes on: the changes reach whichever host takes it, and this one gets the first chance."""
    workspace = Workspace(board, task)
    if not (board.shared and workspace.record.remote) or live_runs_in(board, workspace.record.id):
        return
    if workspace.in_git:
        workspace.save()
        expect_host(
            board,
            Host(
                board.host, Service.BACKGROUND, tuple(runners.installed()), str(board.folder.path)
            ),
        )
    elif (workspace.path / ".git").exists() and (changed := _changed_since_it_left(workspace)):
        there = get_outlines(board, [task])[0]["workspace"]
        raise Refused(
            f"You have changed {some(changed)} in {workspace.path}, but the work has moved to {there['path']} on "
            f"{there['host']}. Make the change there, and delete the folder here."
        )


def _changed_since_it_left(workspace: Workspace) -> list[str]:
    board = workspace.board
    left = max(
        (
            run.ended_at or 0
            for _, run in runs_beneath(board, workspace.record.id)
            if run.host == board.host
        ),
        default=0,
    )
    names = snapshots.changed_paths(workspace.git, "HEAD", workspace.files())
    return [
        name
        for name in names
        if (path := workspace.path / name).is_file() and path.stat().st_mtime * 1000 > left
    ]
