"""One action on several tasks respects their dependencies."""

import pytest
from support.boards import add_chain

from tasuki.board.read.serializers import list_events
from tasuki.board.tasks.bulk import cancel_tasks, drag_tasks, retry_matching, retry_tasks
from tasuki.board.tasks.cancel import cancel_task
from tasuki.domain.states import Status
from tasuki.store.listings import Filter


@pytest.fixture
def chain(board, tasuki):
    return add_chain(board, tasuki.folder)


def states(board, ids):
    return [board.task(task).status for task in ids]


def questions_asked(board):
    return [event["task"] for event in list_events(board, None) if event["kind"] == "asked"]


@pytest.mark.parametrize(
    "reopen",
    [
        lambda board: retry_tasks(board, [1, 2, 3]),
        lambda board: drag_tasks(board, [1, 2, 3], Status.READY),
        lambda board: retry_matching(board, Filter((Status.CANCELLED,))),
    ],
)
def test_no_task_asks_about_a_dependency_that_is_cancelled_or_retried_with_it(board, chain, reopen):
    cancel_tasks(board, chain)
    reopen(board)
    assert states(board, chain) == ["ready", "todo", "todo"]
    assert questions_asked(board) == []


def test_a_task_that_only_waits_for_a_retried_one_follows_it(board, chain):
    cancel_task(board, chain[0])
    drag_tasks(board, chain, Status.READY)
    assert states(board, chain) == ["ready", "todo", "todo"]


def test_a_chain_is_marked_as_done_from_its_start(board, chain):
    drag_tasks(board, [1, 2, 3], Status.DONE)
    assert states(board, chain) == ["done"] * 3
