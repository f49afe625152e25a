"""Clearing a setting of a step keeps what its workflow runs."""

import pytest

from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.edit import edit_task
from tasuki.board.tasks.new_task import NewTask, as_workflow
from tasuki.domain.errors import Invalid, Refused
from tasuki.workflows.definition import parse_workflow


@pytest.fixture
def workflow(board):
    steps = {"build": {"run": "make", "must_pass": ["make test"], "attempts": 7}}
    return add_task(
        board, as_workflow(NewTask("goal"), parse_workflow("flow", {"steps": steps}), {})
    )


@pytest.mark.parametrize("task", [1, 2])
@pytest.mark.parametrize("name", ["checks", "command", "start_at"])
def test_clearing_cannot_change_what_a_workflow_runs(board, workflow, task, name):
    with pytest.raises(Refused, match="belongs to a workflow"):
        edit_task(board, task, clear=[name])
    assert (board.task(2).config.command, board.task(2).config.checks) == ("make", ("make test",))


def test_a_cleared_setting_of_a_step_goes_back_to_the_workflows_file(board, workflow):
    edit_task(board, workflow, attempts=1)
    edit_task(board, workflow, clear=["attempts"])
    assert [board.task(task).config.attempts for task in (1, 2)] == [None, 7]
    with pytest.raises(Refused, match="spends the budget of #1"):
        edit_task(board, 2, clear=["budget"])
    with pytest.raises(Invalid, match="not both"):
        edit_task(board, workflow, attempts=2, clear=["attempts"])
