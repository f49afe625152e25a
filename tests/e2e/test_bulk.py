"""One action on several tasks."""

import pytest
from support.boards import add_chain
from support.waiting import wait_until

from tasuki.board.tasks.bulk import archive_tasks
from tasuki.board.tasks.cancel import cancel_task
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.domain.errors import Refused
from tasuki.domain.states import Status


@pytest.fixture
def chain(board, tasuki):
    return add_chain(board, tasuki.folder)


def test_tasks_that_are_retried_together_run_in_order(tasuki, board, chain, gateway):
    wait_until(lambda: board.task(1).status is Status.DONE)
    reply = gateway("POST", "/api/bulk/retry", {"ids": [1, 2, 3, 3]})
    assert [task["id"] for task in reply.json["tasks"]] == [1, 2, 3]
    wait_until(lambda: board.task(1).status is Status.DONE)
    assert [task["id"] for task in tasuki.json("retry", 1, 2, 3)] == [1, 2, 3]
    wait_until(lambda: board.task(1).status is Status.DONE)
    assert (tasuki.folder / "order").read_text().split() == ["build", "test", "deploy"] * 3


@pytest.mark.smoke
def test_one_refusal_leaves_every_task_as_it_was(board, tasuki, chain):
    cancel_task(board, 1)
    with pytest.raises(Refused, match="#2 is todo"):
        archive_tasks(board, [1, 2])
    assert not board.task(1).archived

    plain = add_task(board, NewTask("plain"))
    assert "#3 runs a shell command" in tasuki.refused("assign", plain, 3, "planner")
    assert "no task #99" in tasuki.refused("cancel", plain, 99)
    assert (board.task(plain).assignee, board.task(plain).status) == (None, "ready")
