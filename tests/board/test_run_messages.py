"""The board's questions, waiting reasons and errors have codes, and carry their data as parameters."""

import json

import pytest

from tasuki.board import backup
from tasuki.board.read.serializers import show_task
from tasuki.board.runs.claims import claim_next
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.lifecycle import new_token
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.domain.errors import Invalid
from tasuki.domain.messages import Message
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome
from tasuki.domain.tasks import TaskConfig
from tasuki.importers import jsonl

pytestmark = pytest.mark.sqlite


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        (Ending(Outcome.BLOCKED, "Which {one}?"), "runs.agent_question"),
        (Ending(Outcome.FAILED, error="No such model."), "runs.reported_error"),
        (Ending(Outcome.FAILED, error=Message("runs.no_node_left")), "runs.no_node_left"),
        (Ending(Outcome.TIMED_OUT), "runs.ended_as"),
        (Ending(Outcome.CRASHED, error="Killed."), "runs.gave_up"),
        (Ending(Outcome.UNREPORTED, "Bye."), "runs.no_verdict"),
    ],
)
def test_the_question_after_a_run_has_a_code(board, ending, code):
    task_id = add_task(board, NewTask("t", config=TaskConfig(command="true", attempts=1)))
    finish_run(board, claim_next(board, new_token(), 1).id, ending)
    assert show_task(board, task_id)["question"]["code"] == code


def test_a_waiting_reason_has_its_ids_and_times_as_numbers(board):
    start_at = board.now() + 3_600_000
    first = add_task(board, NewTask("first", start_at=start_at))
    second = add_task(board, NewTask("second", after=(first,)))
    assert show_task(board, first)["waiting_reason"] == {
        "code": "waiting.start_time",
        "params": {"time": start_at},
    }
    assert show_task(board, second)["waiting_reason"] == {
        "code": "waiting.dependencies",
        "params": {"ids": [first]},
    }


def restore_error(board, last_line):
    header = json.dumps(next(backup.export(board)))
    variable = json.dumps({"table": "variables", "name": "A"})
    with pytest.raises(Invalid) as caught:
        backup.restore(board, jsonl.records([header, variable, last_line]), dry_run=True)
    return caught.value.message


def test_a_row_that_the_database_rejects_is_named_by_its_line(board):
    message = restore_error(board, json.dumps({"table": "variables", "name": "A"}))
    assert (message.code, message.params["line"]) == ("backup.row_rejected", 3)


def test_a_line_that_is_not_json_is_named_only_once(board):
    assert str(restore_error(board, "{")).count("Line ") == 1
