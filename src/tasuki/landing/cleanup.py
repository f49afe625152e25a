"""Removes the worktrees that a landing has made unnecessary."""

from collections.abc import Iterator

from tasuki.board import Board
from tasuki.board.read.records import get_timeline
from tasuki.board.read.serializers import show_task
from tasuki.board.read.workspaces import get_lineage
from tasuki.workspaces.cleanup import Options, Swept, sweep_workspaces


def sweep_landed(board: Board, task: int) -> Iterator[Swept]:
    """The worktrees that a landing has emptied: its own, the task's, its subtasks', and those that it took along."""
    owner = board.task(task).owner
    own, others = get_lineage(board, owner)
    members = [owner, *(step.id for step, _ in get_timeline(board, owner))]
    landings = [
        part
        for member in members
        for part in show_task(board, member)["subtasks"]
        if board.task(part).config.landing
    ]
    landed = [workspace.id for workspace in [*own, *others] if workspace.landed] + landings
    existing = [found for found in dict.fromkeys(landed) if board.folder.workspace(found).exists()]
    return sweep_workspaces(board, existing, Options())
