"""Sends a task's work back at a person's request, wherever the task stands."""

from collections.abc import Sequence

from tasuki.board.questions import answer_question
from tasuki.board.read.waiting import shown_question
from tasuki.board.tasks import transitions
from tasuki.board.tasks.retry import retry_task
from tasuki.board.transaction import Transaction, reads, writes
from tasuki.board.workflows.send_back import reopen_step
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.states import QuestionKind, Status
from tasuki.domain.tasks import Task
from tasuki.domain.text import one_line
from tasuki.store import history, tasks


@writes
def request_rework(tx: Transaction, task_id: int, request: str, told: Sequence[str] = ()) -> None:
    """It answers the open question that allows for changes, or reopens work that is done.

    `told` names what the request passes on from a pull request, so that it is passed on once.
    """
    task = tx.task(tx.task(task_id).owner)
    if not request.strip():
        raise Invalid("questions.note_needed")
    tx.limits.check_text("request", request)
    if told:
        tx.event(task.id, "feedback", told=list(told))
    question = shown_question(tx, task)
    offered = question.choices if question and question.kind is not QuestionKind.INPUT else ()
    if choice := next((choice for choice in ("changes", "fix") if choice in offered), None):
        assert question
        answer_question(tx, question.task, choice, request)
    elif task.status is Status.DONE and (
        task.workflow or (task.runner and not task.rules.built_in)
    ):
        _reopen(tx, task, f"The person asked for changes:\n\n{request}")
    else:
        raise Refused("tasks.cannot_rework")


@reads
def forwarded_feedback(tx: Transaction, task_id: int) -> set[str]:
    return {
        name
        for event in history.events(tx.db, [task_id], 0, 2**31)
        for name in event.data.get("told", ())
    }


def _reopen(tx: Transaction, task: Task, reason: str) -> None:
    if not task.workflow:
        retry_task(tx, task.id)
        tasks.update_texts(tx.db, task.id, reason=reason)
        tx.event(task.id, "rework", by=tx.author, reason=one_line(" ".join(reason.split()), 300))
        return
    workflow = tx.workflow(task)
    last = workflow.steps[-1]
    makes = (last.profile or last.run) and not (last.action or last.rework)
    if not (target := last.name if makes else workflow.rework_target(last.name)):
        raise Refused(f"No step of #{task.id} has done work that could be changed.")
    transitions.move(tx, task, Status.TODO, workflow=tx.freeze(workflow.in_hand()))
    reopen_step(tx, tx.steps(task.id)[target], reason)
