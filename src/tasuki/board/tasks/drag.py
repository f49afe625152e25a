"""What it means to drag a task's card to another column."""

from dataclasses import replace

from tasuki.board.questions import answer_question
from tasuki.board.read.waiting import shown_question, waiting_reason
from tasuki.board.runs.admission import Admission
from tasuki.board.runs.by_hand import finish_by_hand
from tasuki.board.tasks import transitions
from tasuki.board.tasks.cancel import cancel_task
from tasuki.board.tasks.retry import retry_task
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Refused
from tasuki.domain.runs import Ending
from tasuki.domain.states import Outcome, QuestionKind, Status
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Hold


@writes
def drag_task(tx: Transaction, task_id: int, status: Status) -> None:
    task = tx.task(task_id)
    question = shown_question(tx, task)
    match status:
        case task.status:
            pass
        case Status.CANCELLED if task.status is Status.DONE:
            raise Refused("drag.already_done", id=task.id)
        case Status.CANCELLED:
            cancel_task(tx, task.id)
        case Status.TRIAGE:
            raise Refused("drag.to_triage")
        case Status.BLOCKED | Status.REVIEW:
            raise Refused("drag.to_question_column")
        case Status.RUNNING:
            raise Refused("drag.to_running")
        case _ if task.status is Status.RUNNING:
            raise Refused("drag.running", id=task.id)
        case Status.DONE if question and question.kind in (
            QuestionKind.PAUSED,
            QuestionKind.APPROVAL,
        ):
            if question.task != task.id or question.subject:
                raise Refused("drag.needs_answer", id=task.id)
            answer_question(
                tx, task.id, "finish" if question.kind is QuestionKind.PAUSED else "approve"
            )
        case Status.DONE:
            finish_by_hand(tx, task.id, Ending(Outcome.COMPLETED, "Marked as done."))
        case _ if question and question.kind not in (
            QuestionKind.FAILED,
            QuestionKind.CHECK_FAILED,
        ):
            raise Refused("drag.needs_answer", id=task.id)
        case _ if task.status is Status.TRIAGE and task.runner:
            transitions.requeue(tx, task)
        case _ if task.status is Status.TRIAGE:
            transitions.requeue(
                tx, task, kind=TaskKind.WORK, config=replace(task.config, triage=None)
            )
        case _ if task.status is Status.READY:
            raise Refused("drag.to_todo", id=task.id)
        case _ if task.status is Status.TODO and task.hold is not Hold.IMPORTED:
            waits = waiting_reason(Admission(tx), task)
            raise Refused("drag.not_ready", id=task.id, waits=waits)
        case _:
            retry_task(tx, task.id)
