"""Decides which events a person is notified of, and what each notification says."""

from tasuki.board.transaction import Transaction, reads
from tasuki.domain.history import Event, clip_question
from tasuki.domain.immutable import immutable
from tasuki.domain.messages import Message, Text
from tasuki.domain.states import QuestionKind, Status
from tasuki.domain.task_kinds import TaskKind
from tasuki.domain.tasks import Task
from tasuki.domain.text import clip, one_line
from tasuki.host.folders import DEFAULT_BOARD
from tasuki.store import history, listings, questions, runs

_EVENTS_PER_READ = 2000
_LONGEST_TEXT = 1000


@immutable
class Notification:
    event: int
    title: Message
    text: Text
    needs_person: bool = False


@reads
def notifications_after(tx: Transaction, after: int) -> tuple[list[Notification], int]:
    """Read some of the events that follow the event `after`.

    Return their notifications, and the id of the last event that was read.
    """
    notifications = []
    last_event_id = after
    for event in history.events(tx.db, None, after, _EVENTS_PER_READ):
        last_event_id = event.id
        notification = _notification_for(tx, event)
        if notification:
            notifications.append(notification)
    return notifications, last_event_id


def _notification_for(tx: Transaction, event: Event) -> Notification | None:
    match event.kind, event.data:
        case "asked", {"question": question_id, "kind": kind} if kind != QuestionKind.SLOW:
            return _question_asked(tx, event, question_id)
        case "status", {"status": Status.DONE | Status.CANCELLED as status}:
            return _task_ended(tx, event, status)
        case "status", {"status": Status.READY}:
            return _task_ready(tx, event)
        case "fleet_rests", {"fleet": fleet}:
            return _fleet_finished(tx, event, fleet)
    return None


def _question_asked(tx: Transaction, event: Event, question_id: int) -> Notification:
    question = questions.get(tx.db, question_id)
    task = tx.task(event.task)
    title = Message("notifications.needs_you", id=task.id, title=one_line(task.title))

    # Only a question that is too long is taken as text, because a message cannot be shortened.
    shown = question.wording
    shortened = clip_question(question.text, question.message, _LONGEST_TEXT)
    if shortened != question.text:
        shown = shortened

    if question.closed_at:
        text = Message("notifications.closed_question", question=shown)
    else:
        command = f"{_program(tx)} answer {task.id} {'|'.join(question.choices) or 'TEXT'}"
        text = Message("text.paragraphs", parts=[shown, command])
    return Notification(event.id, title, text, needs_person=True)


def _task_ended(tx: Transaction, event: Event, status: str) -> Notification | None:
    """Tell of a top-level task. A fleet has one notification for all of its tasks."""
    task = tx.task(event.task)
    if task.part_of or task.fleet:
        return None

    if status == Status.CANCELLED:
        title = Message("notifications.cancelled", id=task.id, title=one_line(task.title))
        return Notification(event.id, title, task.title)
    title = Message("notifications.done", id=task.id, title=one_line(task.title))
    return Notification(event.id, title, _last_summary(tx, task) or task.title)


def _last_summary(tx: Transaction, task: Task) -> str:
    """Return the summary of the task's last run, or that of a workflow's last finished step."""
    finished_steps = [step for step in tx.steps(task.id).values() if step.status is Status.DONE]
    last_task = max(finished_steps, key=lambda step: step.ended_at or 0, default=task)
    run = runs.latest(tx.db, last_task.id)
    if not run:
        return ""
    return clip(run.summary, _LONGEST_TEXT)


def _task_ready(tx: Transaction, event: Event) -> Notification | None:
    """Tell of a scheduled task that only a person can do, which makes the schedule a reminder."""
    task = tx.task(event.task)
    if not task.config.slot or task.fleet:
        return None
    if task.assignee or task.runner or task.kind is TaskKind.WORKFLOW:
        return None
    title = Message("notifications.yours_to_do", id=task.id, title=one_line(task.title))
    return Notification(event.id, title, task.title, needs_person=True)


def _fleet_finished(tx: Transaction, event: Event, fleet: int) -> Notification:
    counts = [
        Message("notifications.status_count", count=count, status=status)
        for status, count in listings.count_all(tx.db, fleet).items()
    ]
    title = Message("notifications.fleet_finished", fleet=fleet, counts=counts)
    text = Message(
        "notifications.fleet_example",
        title=one_line(tx.task(event.task).title),
        command=f"{_program(tx)} list --fleet {fleet}",
    )
    return Notification(event.id, title, text)


def _program(tx: Transaction) -> str:
    """Return the beginning of a command that works on this board."""
    if tx.folder.name == DEFAULT_BOARD:
        return "tasuki"
    return f"tasuki --board {tx.folder.name}"
