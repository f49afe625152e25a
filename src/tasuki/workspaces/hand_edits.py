"""Takes in what a person has edited in a workspace, before the work goes on."""

from tasuki.board import Board
from tasuki.board.hosts import expect_host
from tasuki.board.read.records import runs_of_family
from tasuki.board.read.serializers import get_outlines
from tasuki.board.read.workspaces import live_runs_in
from tasuki.config import models
from tasuki.domain.errors import Refused
from tasuki.domain.hosts import Host, Service
from tasuki.domain.messages import some_of
from tasuki.git import snapshots
from tasuki.workspaces import between_runs
from tasuki.workspaces.workspace import Workspace


def share_hand_edits(board: Board, task_id: int) -> None:
    """Store a person's edits of reports, and on a shared board push their files to all hosts.

    This host gets the first chance to take the work. Refuse if the person has edited a copy that
    was left here when the work moved to another host.
    """
    workspace = Workspace(board, task_id)
    between_runs.record_edited_reports(workspace)
    if not board.shared or not workspace.record.remote or live_runs_in(board, workspace.record.id):
        return

    if workspace.in_git:
        workspace.save()
        agents = tuple(models.usable_agents(board.folder.home))
        expect_host(board, Host(board.host, Service.BACKGROUND, agents, str(board.folder.path)))
    elif (workspace.path / ".git").exists():
        _require_unedited_copy(workspace)


def _require_unedited_copy(workspace: Workspace) -> None:
    edited = _edited_since_last_run_here(workspace)
    if not edited:
        return
    current = get_outlines(workspace.board, [workspace.task.id])[0]["workspace"]
    raise Refused(
        "workspaces.edited_old_copy",
        files=some_of(edited),
        folder=workspace.path,
        new_folder=current["path"],
        host=current["host"],
    )


def _edited_since_last_run_here(workspace: Workspace) -> list[str]:
    board = workspace.board
    runs_here = [
        run for _, run in runs_of_family(board, workspace.record.id) if run.host == board.host
    ]
    last_ended_at = max((run.ended_at or 0 for run in runs_here), default=0)

    edited = []
    for name in snapshots.changed_paths(workspace.git, "HEAD", workspace.current_tree()):
        path = workspace.path / name
        if path.is_file() and path.stat().st_mtime * 1000 > last_ended_at:
            edited.append(name)
    return edited
