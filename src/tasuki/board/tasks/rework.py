"""Sends a task's work back at a person's request, wherever the task stands."""

from collections.abc import Sequence

from tasuki.board.questions import answer_question
from tasuki.board.read.waiting import shown_question
from tasuki.board.tasks import transitions
from tasuki.board.tasks.retry import retry_task
from tasuki.board.transaction import Transaction, reads, writes
from tasuki.board.workflows.send_back import changes_requested, record_rework, reopen_step
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.states import QuestionKind, Status
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Task
from tasuki.store import history
from tasuki.workflows.definition import Workflow

_ALL_EVENTS = 2**31


@writes
def request_rework(
    tx: Transaction, task_id: int, request: str, feedback_ids: Sequence[str] = ()
) -> None:
    """Ask for changes: answer an open question that allows them, or reopen work that is done.

    `feedback_ids` names what the request passes on from a pull request, so that each piece of
    feedback is passed on only once.
    """
    task = tx.task(tx.task(task_id).owner)
    if not request.strip():
        raise Invalid("questions.note_needed")
    tx.limits.check_text("request", request)
    if feedback_ids:
        tx.event(task.id, "feedback", told=list(feedback_ids))

    question = shown_question(tx, task)
    # An agent's question may offer the same words, but there they mean something else.
    if question and question.kind is not QuestionKind.INPUT:
        for choice in ("changes", "fix"):
            if choice in question.choices:
                answer_question(tx, question.task, choice, request)
                return

    if task.status is Status.DONE and task.kind is TaskKind.WORKFLOW:
        _reopen_workflow(tx, task, changes_requested(request))
    elif task.status is Status.DONE and task.runner and not task.rules.built_in:
        retry_task(tx, task.id)
        record_rework(tx, task, changes_requested(request))
    else:
        raise Refused("tasks.cannot_rework")


@reads
def forwarded_feedback(tx: Transaction, task_id: int) -> set[str]:
    """Return all the `feedback_ids` that `request_rework` has been given for a task."""
    feedback_ids: set[str] = set()
    for event in history.events(tx.db, [task_id], 0, _ALL_EVENTS):
        feedback_ids.update(event.data.get("told", ()))
    return feedback_ids


def _reopen_workflow(tx: Transaction, root: Task, reason: str) -> None:
    workflow = tx.workflow(root)
    step_name = _last_working_step(workflow)
    if not step_name:
        raise Refused("steps.no_work_to_change", id=root.id)
    transitions.move(tx, root, Status.TODO, workflow=tx.freeze(workflow.reopened()))
    reopen_step(tx, tx.steps(root.id)[step_name], reason)


def _last_working_step(workflow: Workflow) -> str | None:
    """Return the last step if it makes something, and otherwise the step whose work it judges."""
    last = workflow.steps[-1]
    if last.does_work and not last.rework:
        return last.name
    return workflow.rework_target(last.name)
