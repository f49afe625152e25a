"""What a person has changed in a worktree by hand, on a board where the work can move between hosts."""

from tasuki import runners
from tasuki.board import Board
from tasuki.domain.errors import Refused
from tasuki.domain.hosts import Host, Service
from tasuki.domain.text import some
from tasuki.tools.workplace import Workplace
from tasuki.workspaces import snapshots


def hand_on(board: Board, task: int) -> None:
    """Before the work goes on: the changes reach whichever host takes it, and this one gets the first chance."""
    workplace = Workplace(board, task)
    if not (board.shared and workplace.record.remote) or board.runs_in(workplace.record.id):
        return
    if workplace.in_git:
        workplace.save()
        board.expect_host(Host(board.host, Service.BACKGROUND, tuple(runners.installed()), str(board.folder.path)))
    elif (workplace.path / ".git").exists() and (changed := _changed_since_it_left(workplace)):
        there = board.outlines([task])[0]["workspace"]
        raise Refused(
            f"You have changed {some(changed)} in {workplace.path}, but the work has moved to {there['path']} on "
            f"{there['host']}. Make the change there, and delete the folder here."
        )


def _changed_since_it_left(workplace: Workplace) -> list[str]:
    board = workplace.board
    left = max(
        (run.ended_at or 0 for _, run in board.runs_beneath(workplace.record.id) if run.host == board.host), default=0
    )
    names = snapshots.changed_paths(workplace.git, "HEAD", workplace.files())
    return [name for name in names if (path := workplace.path / name).is_file() and path.stat().st_mtime * 1000 > left]
