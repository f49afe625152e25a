"""Handles a person's request to land work."""

from collections.abc import Callable, Sequence

from tasuki.board import Board
from tasuki.board.tasks.landings import queue_landing
from tasuki.domain.text import one_line
from tasuki.landing import prepare
from tasuki.workspaces.hand_edits import share_hand_edits
from tasuki.workspaces.workspace import Workspace


def land(
    board: Board,
    owners: Sequence[int],
    onto: str | None,
    message: str | None,
    agree: Callable[[str], None],
) -> list[int]:
    """Return the tasks that do it. `agree` is told of other work that would come along, and may raise."""
    wanted, built_on = {}, {}
    for owner in owners:
        share_hand_edits(board, owner)
        workspace = Workspace(board, owner)
        with workspace.locked():
            wanted[owner] = prepare.prepare(workspace, onto, message)
        built_on[owner] = [
            other.id for other in prepare.others_work(workspace, wanted[owner].branch)
        ]
        if others := [other for other in built_on[owner] if other not in owners]:
            names = "".join(f"\n  #{other} {one_line(board.task(other).title)}" for other in others)
            agree(f"#{owner} is built on work that has not landed, and would take it along:{names}")
    landings: dict[int, int] = {}
    for owner in sorted(
        owners, key=lambda owner: len(built_on[owner])
    ):  # each after those that it is built on
        before = [landings[other] for other in built_on[owner] if other in landings]
        landings[owner] = queue_landing(board, owner, wanted[owner], before)
    return [landings[owner] for owner in owners]
