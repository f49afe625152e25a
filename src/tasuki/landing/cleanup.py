"""Removes the worktrees that a landing has made unnecessary."""

from collections.abc import Iterator

from tasuki.board import Board
from tasuki.board.read.records import get_timeline
from tasuki.board.read.serializers import show_task
from tasuki.board.read.workspaces import get_lineage
from tasuki.domain.task_kinds import TaskKind
from tasuki.workspaces.cleanup import CleanupOptions, CleanupResult, remove_workspaces


def sweep_landed(board: Board, task_id: int) -> Iterator[CleanupResult]:
    """Remove the worktrees of a task, its subtasks, its landings and the work that landed along."""
    owner = board.task(task_id).owner
    own_workspaces, other_workspaces = get_lineage(board, owner)
    candidates = [record.id for record in [*own_workspaces, *other_workspaces] if record.landed]
    candidates += _landings_of(board, owner)

    existing = [
        workspace_id
        for workspace_id in dict.fromkeys(candidates)
        if board.folder.workspace(workspace_id).exists()
    ]
    return remove_workspaces(board, existing, CleanupOptions())


def _landings_of(board: Board, owner: int) -> list[int]:
    """A landing is a subtask of the task, or of the step that asked for it."""
    step_ids = [step.id for step, _ in get_timeline(board, owner)]
    landings = []
    for parent_id in [owner, *step_ids]:
        for subtask_id in show_task(board, parent_id)["subtasks"]:
            if board.task(subtask_id).kind is TaskKind.LANDING:
                landings.append(subtask_id)
    return landings
