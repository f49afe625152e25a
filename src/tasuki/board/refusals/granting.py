"""Does what the answers `allow` and `allow-everywhere` say."""

from tasuki.board.refusals.offers import not_granted
from tasuki.board.sandbox_grants import add_grants
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction
from tasuki.board.workflows.steps import failed_checks
from tasuki.domain.history import Question
from tasuki.domain.states import ALLOW_EVERYWHERE, QuestionKind
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Task
from tasuki.store import questions


def grant_and_run_again(tx: Transaction, task: Task, question: Question, choice: str) -> None:
    """Store the grants. Then run the task again, and every other that waited for no more."""
    add_grants(tx, task, question.access, everywhere=choice == ALLOW_EVERYWHERE)
    _run_again(tx, task, question)

    for other in questions.offering_access(tx.db):
        other_task = tx.task(other.task)
        if not not_granted(tx, other_task, other.access):
            transitions.close_question(tx, other_task, choice)
            _run_again(tx, other_task, other)


def _run_again(tx: Transaction, task: Task, question: Question) -> None:
    stopped = [task]
    if task.kind is TaskKind.CHECK and question.kind is QuestionKind.CHECK_FAILED:
        stopped = failed_checks(tx, task.owner)  # They share the question.
    for member in stopped:
        transitions.requeue(tx, member, failures=0)
