"""Answers a question."""

from tasuki.board import Board
from tasuki.board.questions import answer_question, find_open_question, needs_resolver
from tasuki.board.read.resolved_task import resolve_task
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.history import Question
from tasuki.domain.profiles import RESOLVER
from tasuki.domain.states import QuestionKind
from tasuki.domain.task_kinds import TaskKind
from tasuki.services import step_phrases
from tasuki.services.stopping import wait_for_stopping_runs

# A run asks these, so a phrase such as "commit" is an answer to that run and starts no step.
_ASKED_BY_A_RUN = (QuestionKind.INPUT, QuestionKind.SLOW, QuestionKind.PERMISSION)


def answer(
    board: Board,
    builder: TaskBuilder,
    task_id: int,
    choice: str | None,
    note: str | None = None,
    *,
    to: str | None = None,
    question_id: int | None = None,
) -> int:
    """Answer the question of a task, or the only one that is open beneath it.

    `to` is the step that gets the work back, and `question_id` is the question that the person
    saw. Return the task to follow: the landing if a landing asked, and otherwise the given one.
    """
    asker = resolve_task(board, find_open_question(board, task_id, choice).task)
    if board.shared and choice not in ("cancel", "abort"):
        from tasuki.workspaces.hand_edits import share_hand_edits

        share_hand_edits(board, asker.task.id)

    resolver = None
    if needs_resolver(asker.task, choice):
        resolver = builder.catalog_of(asker.project.repo).profile(RESOLVER)
    asker_id = answer_question(
        board, task_id, choice, note, to=to, resolver=resolver, asked=question_id
    )
    for notice in wait_for_stopping_runs(board):
        builder.add_notice(notice)

    if board.task(asker_id).kind is TaskKind.LANDING:
        return asker_id
    return task_id


def answer_in_words(
    board: Board, builder: TaskBuilder, question: Question, typed: str, note: str | None
) -> None:
    """Answer with a choice or, where a workflow has stopped, with a phrase that asks for a step."""
    from tasuki.services import steps

    task = board.task(question.task)
    in_workflow = task.step or task.kind is TaskKind.WORKFLOW
    step = step_phrases.find_step(typed)
    if step and in_workflow and question.kind not in _ASKED_BY_A_RUN:
        steps.start(board, task.id, step)
    else:
        answer(board, builder, task.id, typed, note)
