"""Sends what has happened on a pull request back to the workflow that opened it."""

from tasuki.board import Board
from tasuki.board.read.records import get_timeline
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.messages import Message
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.text import one_line
from tasuki.github.feedback import forward_feedback
from tasuki.services import steps


def send_back(
    board: Board, builder: TaskBuilder, task_id: int, *, everyone: bool, push: bool
) -> bool:
    """Send back new comments and failed checks, and return whether there were any.

    `everyone` includes people outside the repository's team. With `push`, the workflow goes on
    after the fix until the pull request has it.
    """
    root_id = board.task(task_id).owner
    points, notices = forward_feedback(board, root_id, everyone=everyone)
    for notice in notices:
        builder.add_notice(notice)
    if not points:
        return False

    lines = [f"  {one_line(point.about)}" for point in points]
    builder.add_notice(Message("workflow_requests.feedback_sent", id=root_id, points=lines))
    if push:
        steps.start(board, root_id, _pull_request_step(board, root_id))
    return True


def _pull_request_step(board: Board, root_id: int) -> str:
    names = [
        step.step
        for step, runs in get_timeline(board, root_id)
        if step.step and step.kind is TaskKind.PULL_REQUEST and runs
    ]
    return names[-1]
