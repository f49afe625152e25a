"""One action on several tasks."""

import pytest
from support.waiting import wait_until

from tasuki.board.read.serializers import list_events
from tasuki.board.tasks.bulk import archive_tasks, cancel_tasks, drag_tasks, retry_matching, retry_tasks
from tasuki.board.tasks.cancel import cancel_task
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.dependencies import add_dependencies
from tasuki.board.tasks.edit import edit_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.domain.errors import Refused
from tasuki.domain.states import Status
from tasuki.domain.tasks import TaskConfig
from tasuki.store.listings import Filter


@pytest.fixture
def chain(board, tasuki):
    """The tasks build, test and deploy, whose ids are in the opposite order."""
    deploy, test, build = (
        add_task(
            board, NewTask(name, config=TaskConfig(command=f"echo {name} >> {tasuki.folder}/order"), start_at=2**42)
        )
        for name in ("deploy", "test", "build")
    )
    add_dependencies(board, deploy, test)
    add_dependencies(board, test, build)
    for task in (deploy, test, build):
        edit_task(board, task, clear=["start_at"])
    return [build, test, deploy]


def states(board, ids):
    return [board.task(task).status for task in ids]


def questions_asked(board):
    return [event["task"] for event in list_events(board, None) if event["kind"] == "asked"]


def test_tasks_that_are_retried_together_run_in_order(tasuki, board, chain, gateway):
    wait_until(lambda: board.task(1).status is Status.DONE)
    reply = gateway("POST", "/api/bulk/retry", {"ids": [1, 2, 3, 3]})
    assert [task["id"] for task in reply.json["tasks"]] == [1, 2, 3]
    wait_until(lambda: board.task(1).status is Status.DONE)
    assert [task["id"] for task in tasuki.json("retry", 1, 2, 3)] == [1, 2, 3]
    wait_until(lambda: board.task(1).status is Status.DONE)
    assert (tasuki.folder / "order").read_text().split() == ["build", "test", "deploy"] * 3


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


def test_one_refusal_leaves_every_task_as_it_was(board, tasuki, chain):
    cancel_task(board, 1)
    with pytest.raises(Refused, match="#2 is todo"):
        archive_tasks(board, [1, 2])
    assert not board.task(1).archived

    plain = add_task(board, NewTask("plain"))
    assert "#3 runs a shell command" in tasuki.refused("assign", plain, 3, "planner")
    assert "no task #99" in tasuki.refused("cancel", plain, 99)
    assert (board.task(plain).assignee, board.task(plain).status) == (None, "ready")
