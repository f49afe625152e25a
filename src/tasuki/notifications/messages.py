"""Decides which events a person is notified of, and in which words."""

from tasuki.board.transaction import Transaction, reads
from tasuki.domain.history import Event
from tasuki.domain.immutable import immutable
from tasuki.domain.states import QuestionKind, Status
from tasuki.domain.text import clip, one_line
from tasuki.host.folders import DEFAULT_BOARD
from tasuki.store import history, listings, questions, runs

_PAGE = 2000


@immutable
class Notification:
    event: int
    title: str
    text: str
    needs_person: bool = False


@reads
def notifications_after(tx: Transaction, after: int) -> tuple[list[Notification], int]:
    """With the last event that was looked at."""
    events = history.events(tx.db, None, after, _PAGE)
    return list(filter(None, (_notification_for(tx, event) for event in events))), events[
        -1
    ].id if events else after


def _notification_for(tx: Transaction, event: Event) -> Notification | None:
    tasuki = "tasuki" if tx.folder.name == DEFAULT_BOARD else f"tasuki --board {tx.folder.name}"
    match event.kind, event.data:
        case "asked", {"question": asked, "kind": kind} if kind != QuestionKind.SLOW:
            question, task = questions.get(tx.db, asked), tx.task(event.task)
            answer = f"{tasuki} answer {task.id} {'|'.join(question.choices) or 'TEXT'}"
            text = f"{clip(question.text, 1000)}\n\n{'It no longer waits.' if question.closed_at else answer}"
            return Notification(
                event.id, f"#{task.id} needs you: {one_line(task.title)}", text, needs_person=True
            )
        case "status", {"status": Status.DONE | Status.CANCELLED as status}:
            task = tx.task(event.task)
            if not task.part_of and not task.fleet:
                done = [step for step in tx.steps(task.id).values() if step.status is Status.DONE]
                last = runs.latest(
                    tx.db, max(done, key=lambda step: step.ended_at or 0, default=task).id
                )
                text = clip(last.summary, 1000) if last and status == Status.DONE else ""
                return Notification(
                    event.id, f"#{task.id} is {status}: {one_line(task.title)}", text or task.title
                )
        case "status", {"status": Status.READY} if (
            task := tx.task(event.task)
        ).config.slot and not task.assignee:
            if not (task.runner or task.workflow or task.fleet):
                return Notification(
                    event.id, f"#{task.id} is yours to do: {one_line(task.title)}", task.title, True
                )
        case "fleet_rests", {"fleet": fleet}:
            tally = ", ".join(
                f"{amount:,} {status}"
                for status, amount in listings.count_all(tx.db, fleet).items()
            )
            title = f"Fleet {fleet} has run: {tally}"
            return Notification(
                event.id,
                title,
                f"Such as: {one_line(tx.task(event.task).title)}\n{tasuki} list --fleet {fleet}",
            )
    return None
