"""The codes and texts of the questions that the board asks about tasks and workflows."""

from support.boards import own_hosts

from tasuki.board.questions import answer_question, find_open_question
from tasuki.board.runs.claims import claim_next
from tasuki.board.runs.finish import finish_run
from tasuki.board.runs.lifecycle import new_token
from tasuki.board.tasks.cancel import cancel_task
from tasuki.board.tasks.create import add_task
from tasuki.board.tasks.new_task import NewTask, as_workflow
from tasuki.domain.errors import Invalid
from tasuki.domain.messages import Message
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome, Status
from tasuki.schedules.occurrences import create_occurrences
from tasuki.schedules.transactions import add_schedule, get_schedule
from tasuki.workflows.definition import parse_workflow


def add_workflow(board, **steps):
    return add_task(
        board, as_workflow(NewTask("goal"), parse_workflow("flow", {"steps": steps}), {})
    )


def finish_next_run(board, ending):
    finish_run(board, claim_next(board, new_token(), 100, own_hosts(board)).id, ending)


def test_the_question_about_cancelled_dependencies_counts_all_of_them(board):
    dependencies = [add_task(board, NewTask(f"part {number}")) for number in range(9)]
    for dependency in dependencies:
        cancel_task(board, dependency)

    question = find_open_question(
        board, add_task(board, NewTask("last", after=tuple(dependencies)))
    )

    assert question.message.code == "questions.dependency_cancelled"
    assert "#5 (part 4) and 4 more" in question.text


def test_a_pause_and_an_approval_step_have_their_own_codes(board):
    root = add_workflow(board, sign={"ask": "Is it {good}?", "start": "manual"})
    assert find_open_question(board, root).message.code == "questions.paused"

    answer_question(board, root, "sign")

    question = find_open_question(board, root)
    assert (question.message.code, question.text) == ("questions.approval_step", "Is it {good}?")


def test_the_question_about_failed_checks_keeps_the_message_of_a_run(board):
    root = add_workflow(board, test={"check": "test"}, lint={"check": "lint"})
    error = Message("tasks.empty_command")

    finish_next_run(board, Ending(Outcome.CHECK_FAILED, "Not this.", error=error))
    finish_next_run(board, Ending(Outcome.CHECK_FAILED, "Only a summary.\nIts second line."))

    message = find_open_question(board, root).message
    assert message.code == "questions.checks_failed"
    assert message.params["failures"] == [error, "Only a summary."]


def test_a_schedule_asks_again_only_when_its_problem_changes(board):
    add_schedule(board, "daily", "0 7 * * *", "UTC", {}, [])

    def fire(*errors):
        return create_occurrences(
            board, get_schedule(board, "daily"), board.now(), errors, extra=True
        )

    [first] = fire(Invalid("tasks.command_too_long", limit=1))
    assert find_open_question(board, first).message.code == "questions.schedule_failed"
    assert fire(Invalid("tasks.command_too_long", limit=1)) == []

    [second] = fire(Invalid("tasks.command_too_long", limit=2))
    assert board.task(first).status is Status.CANCELLED

    assert fire() == []
    assert board.task(second).status is Status.CANCELLED
