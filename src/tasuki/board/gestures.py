"""What a person means by moving a task to a state, or by sending its work back, wherever it stands."""

from collections.abc import Sequence
from dataclasses import replace

from tasuki.board import answers, control, endings, moves, steps, waiting
from tasuki.board.connection import Transaction
from tasuki.board.scene import Scene
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.runs import Ending
from tasuki.domain.states import Ask, Outcome, Status
from tasuki.domain.tasks import Task
from tasuki.domain.text import Phrase, one_line
from tasuki.store import history, tasks


def move_to(tx: Transaction, task_id: int, status: Status) -> None:
    task = tx.task(task_id)
    question = waiting.shown_question(tx, task)
    match status:
        case task.status:
            pass
        case Status.CANCELLED if task.status is Status.DONE:
            raise Refused(Phrase("#{id} is already done. Archive it to hide it.", id=task.id))
        case Status.CANCELLED:
            control.cancel(tx, task.id)
        case Status.TRIAGE:
            raise Refused(Phrase("Only a new idea begins in Triage."))
        case Status.BLOCKED | Status.REVIEW:
            raise Refused(Phrase("A task stands in Blocked or Review only while it has a question for you."))
        case Status.RUNNING:
            raise Refused(Phrase("Only a dispatcher starts a run. It takes tasks from Ready, by priority."))
        case _ if task.status is Status.RUNNING:
            raise Refused(Phrase("#{id} is running. Wait for it, or cancel it.", id=task.id))
        case Status.DONE if question and question.kind in (Ask.PAUSED, Ask.APPROVAL):
            if question.task != task.id or question.subject:
                raise Refused(Phrase("#{id} needs your answer first.", id=task.id))
            answers.answer(tx, task.id, "finish" if question.kind is Ask.PAUSED else "approve")
        case Status.DONE:
            endings.end_by_hand(tx, task.id, Ending(Outcome.COMPLETED, "Marked as done."))
        case _ if question and question.kind not in (Ask.FAILED, Ask.CHECK_FAILED):
            raise Refused(Phrase("#{id} needs your answer first.", id=task.id))
        case _ if task.status is Status.TRIAGE:
            moves.requeue(tx, task, orders=task.orders if task.runner else replace(task.orders, triage=None))
        case _ if task.status is Status.READY:
            raise Refused(Phrase("To do is for tasks that wait for another or for a time. Give #{id} one.", id=task.id))
        case _ if task.status is Status.TODO and not task.parked:
            waits = waiting.waiting(Scene(tx), task)
            raise Refused(Phrase("#{id} is not ready: it waits {waits}.", id=task.id, waits=waits))
        case _:
            control.retry(tx, task.id)


def rework(tx: Transaction, task_id: int, request: str, told: Sequence[str] = ()) -> None:
    """It answers the open question that allows for changes, or reopens work that is done.

    `told` names what the request passes on from a pull request, so that it is passed on once.
    """
    task = tx.task(tx.task(task_id).owner)
    if not request.strip():
        raise Invalid(Phrase("Say what should change, in a note."))
    tx.limits.check_text("request", request)
    if told:
        tx.event(task.id, "feedback", told=list(told))
    question = waiting.shown_question(tx, task)
    offered = question.choices if question and question.kind is not Ask.INPUT else ()
    if choice := next((choice for choice in ("changes", "fix") if choice in offered), None):
        assert question
        answers.answer(tx, question.task, choice, request)
    elif task.status is Status.DONE and (task.runner or task.workflow) and not task.orders.role:
        _reopen(tx, task, f"The person asked for changes:\n\n{request}")
    else:
        raise Refused(Phrase("Only work that is done, or stopped for your word, can be sent back."))


def already_told(tx: Transaction, task_id: int) -> set[str]:
    return {name for event in history.events(tx.db, [task_id], 0, 2**31) for name in event.data.get("told", ())}


def _reopen(tx: Transaction, task: Task, reason: str) -> None:
    if not task.workflow:
        control.retry(tx, task.id)
        tasks.update_texts(tx.db, task.id, reason=reason)
        tx.event(task.id, "rework", by=tx.author, reason=one_line(" ".join(reason.split()), 300))
        return
    workflow = tx.workflow(task)
    last = workflow.steps[-1]
    makes = (last.profile or last.run) and not (last.action or last.rework)
    if not (target := last.name if makes else workflow.rework_target(last.name)):
        raise Refused(f"No step of #{task.id} has done work that could be changed.")
    moves.move(tx, task, Status.TODO, workflow=tx.freeze(workflow.in_hand()))
    steps.rework(tx, tx.steps(task.id)[target], reason)
