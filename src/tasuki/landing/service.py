"""Handles a person's request to land work."""

from collections.abc import Sequence

from tasuki.board import Board
from tasuki.board.tasks.landings import queue_landing
from tasuki.domain.messages import Message
from tasuki.domain.tasks import Landing
from tasuki.domain.text import one_line
from tasuki.landing import prepare
from tasuki.landing.cleanup import sweep_landed
from tasuki.services.confirmation import Confirm
from tasuki.workspaces.hand_edits import share_hand_edits
from tasuki.workspaces.workspace import Workspace


def land(
    board: Board, task_ids: Sequence[int], onto: str | None, message: str | None, confirm: Confirm
) -> list[int]:
    """Queue a landing for the work of each task, and return the tasks that do the landings.

    `confirm` is asked if the work of other tasks would land along with it.
    """
    owners = _owners(board, task_ids)
    landings: dict[int, Landing] = {}
    built_on: dict[int, list[int]] = {}
    for owner in owners:
        share_hand_edits(board, owner)
        workspace = Workspace(board, owner)
        with workspace.locked():
            prepare.require_landable(workspace)
            landings[owner] = prepare.prepare_landing(workspace, onto, message)

        included = prepare.unlanded_work_included(workspace, landings[owner].branch)
        built_on[owner] = [other.id for other in included]
        unrequested = [other for other in built_on[owner] if other not in owners]
        if unrequested:
            rows = [f"  #{other} {one_line(board.task(other).title)}" for other in unrequested]
            confirm(Message("land_requests.takes_other_work", id=owner, rows=rows))

    # Work is built on more tasks than any work beneath it, so this order puts it after those.
    queued: dict[int, int] = {}
    for owner in sorted(owners, key=lambda owner: len(built_on[owner])):
        earlier = [queued[other] for other in built_on[owner] if other in queued]
        queued[owner] = queue_landing(board, owner, landings[owner], earlier)
    return [queued[owner] for owner in owners]


def remove_landed_worktrees(board: Board, task_ids: Sequence[int]) -> list[Message]:
    """Remove the worktrees whose work has landed. Return a notice for each that has to stay."""
    notices = []
    for owner in _owners(board, task_ids):
        for swept in sweep_landed(board, owner):
            if swept.reason:
                notices.append(Message("land_requests.kept", path=swept.path, reason=swept.reason))
    return notices


def _owners(board: Board, task_ids: Sequence[int]) -> list[int]:
    """A step stands for its workflow, and each task is taken once."""
    return list(dict.fromkeys(board.task(task_id).owner for task_id in task_ids))
