"""Creates exactly one task for each slot and subject of a schedule.

A slot is a time at which the schedule is due. A subject is a row of its fleet, or else empty.
"""

from collections.abc import Sequence
from dataclasses import replace

from tasuki.board.read.waiting import blocking_questions
from tasuki.board.tasks import transitions
from tasuki.board.tasks.cancel import cancel_task
from tasuki.board.tasks.create import add_task, insert_task
from tasuki.board.tasks.new_task import NewTask
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Invalid, NotFound, Refused, TasukiError
from tasuki.domain.messages import Message
from tasuki.domain.schedules import Schedule
from tasuki.domain.states import QuestionKind, Status
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Hold, Task
from tasuki.domain.text import one_line
from tasuki.store import questions, schedules, tasks

_PROBLEMS_SUBJECT = "\n"  # No row has this subject, so the task that reports problems uses it.
_PROBLEMS_IN_QUESTION = 20


@writes
def create_occurrences(
    tx: Transaction,
    seen: Schedule,
    slot: int,
    occurrences: Sequence[NewTask | TasukiError],
    *,
    extra: bool = False,
) -> list[int]:
    """Add the tasks of one slot, and one that asks about any errors. Return their ids.

    Nothing happens if the schedule is no longer as it was `seen`, because then another dispatcher
    was first. An `extra` slot is one that a person asked for, and does not move the next one.
    """
    schedule = schedules.named(tx.db, seen.name)
    if not schedule or schedule.id != seen.id or schedule.next_at != seen.next_at:
        return []
    if not extra:
        schedules.update(tx.db, schedule.id, next_at=next(schedule.slots(slot), None))

    fleet = None
    if any(isinstance(new, NewTask) and new.subject for new in occurrences):
        fleet = tasks.next_id(tx.db)

    task_ids = []
    problems = []
    for occurrence in occurrences:
        if isinstance(occurrence, TasukiError):
            problems.append(occurrence.message)
            continue
        previous = schedules.last_occurrence(tx.db, schedule.id, occurrence.subject)
        if previous and _is_at_work(tx, previous):
            schedules.update(tx.db, schedule.id, skipped_at=slot)
            continue

        try:
            with tx.attempt():
                task_id = add_task(tx, _for_slot(tx, schedule, slot, occurrence, fleet))
        except (Invalid, NotFound, Refused) as error:
            problems.append(_describe_problem(occurrence.subject, error))
        else:
            schedules.add_occurrence(tx.db, schedule.id, occurrence.subject, slot, task_id)
            task_ids.append(task_id)
    return task_ids + _report_problems(tx, schedule, slot, problems)


def _is_at_work(tx: Transaction, task: Task) -> bool:
    """Tell whether a task is getting on by itself. One that waits for a person holds up nothing."""
    if task.status.ended:
        return False
    is_automatic = task.runner or task.kind is TaskKind.WORKFLOW
    if not is_automatic and task.status is not Status.RUNNING:
        return False
    return all(question.kind is QuestionKind.SLOW for question in blocking_questions(tx, task.id))


def _for_slot(
    tx: Transaction, schedule: Schedule, slot: int, new: NewTask, fleet: int | None
) -> NewTask:
    """Tell a task its time, and give it the handoff of the last one that was done."""
    last_done = schedules.last_occurrence(tx.db, schedule.id, new.subject, done=True)
    config = replace(
        new.config,
        slot=f"{schedule.local(slot):%Y-%m-%d %H:%M, %A}, {schedule.zone}",
        series=f"{schedule.id}/{new.subject}",
        reads=(last_done.id,) if last_done else (),
    )
    return replace(new, config=config, fleet=fleet)


def _describe_problem(subject: str, error: TasukiError) -> Message:
    if subject:
        return Message("scheduling.row_failed", subject=subject, error=error)
    return error.message


def _report_problems(
    tx: Transaction, schedule: Schedule, slot: int, problems: list[Message]
) -> list[int]:
    """Keep one task that asks about what could not be created. Return its id if it is new.

    It is cancelled when the problems are gone, and replaced when they change.
    """
    message = _question_about(problems)
    previous = schedules.last_occurrence(tx.db, schedule.id, _PROBLEMS_SUBJECT)
    if previous and not previous.status.ended:
        question = questions.open_on(tx.db, previous.id)
        if question and question.message == message:
            return []
        cancel_task(tx, previous.id)
    if not problems:
        return []

    title = str(Message("scheduling.failure_title", name=schedule.name))
    task = insert_task(tx, NewTask(one_line(title, tx.limits.title)), hold=Hold.BEING_CREATED)
    transitions.ask(tx, task, QuestionKind.FAILED, message, choices=["cancel"])
    tasks.update(tx.db, task.id, hold=Hold.NONE)
    schedules.add_occurrence(tx.db, schedule.id, _PROBLEMS_SUBJECT, slot, task.id)
    return [task.id]


def _question_about(problems: list[Message]) -> Message:
    shown = problems[:_PROBLEMS_IN_QUESTION]
    left_out = len(problems) - len(shown)
    if left_out:
        return Message("questions.schedule_rows_failed", problems=shown, more=left_out)
    return Message("questions.schedule_failed", problems=shown)
