"""What a person is told about from afar, read from the events by a cursor for each endpoint."""

from collections.abc import Sequence

from tasuki.board.connection import Transaction
from tasuki.domain.history import Cursor, Event
from tasuki.domain.immutable import immutable
from tasuki.domain.states import Ask, Status
from tasuki.domain.text import clip, one_line
from tasuki.host.folders import DEFAULT_BOARD
from tasuki.store import cursors, history, listings, questions, runs

_PAGE = 2000


@immutable
class Announcement:
    event: int
    title: str
    text: str
    needs_person: bool = False


def subscribe(tx: Transaction, names: Sequence[str], since: int) -> None:
    """A new endpoint hears of what has happened `since`, and of what was held back for one that it replaces.

    Where several hosts name one, the host that has it keeps it for as long as it is there.
    """
    known = [cursor for cursor in cursors.every(tx.db) if tx.is_here(cursor.host) or tx.is_present(cursor.host)]
    gone = [cursor for cursor in subscriptions(tx) if cursor.name not in names]
    for cursor in gone:
        cursors.delete(tx.db, cursor.name)
    start = min([history.last_event_before(tx.db, since), *(cursor.event for cursor in gone if cursor.error)])
    for name in set(names) - {cursor.name for cursor in known}:
        cursors.insert(tx.db, name, start, tx.host)


def subscriptions(tx: Transaction) -> list[Cursor]:
    return [cursor for cursor in cursors.every(tx.db) if tx.is_here(cursor.host)]


def advance_cursor(tx: Transaction, name: str, event: int, error: str | None = None) -> None:
    cursors.move(tx.db, name, event, error)


def announcements(tx: Transaction, after: int) -> tuple[list[Announcement], int]:
    """With the last event that was looked at."""
    events = history.events(tx.db, None, after, _PAGE)
    return list(filter(None, (_announced(tx, event) for event in events))), events[-1].id if events else after


def _announced(tx: Transaction, event: Event) -> Announcement | None:
    tasuki = "tasuki" if tx.folder.name == DEFAULT_BOARD else f"tasuki --board {tx.folder.name}"
    match event.kind, event.data:
        case "asked", {"question": asked, "kind": kind} if kind != Ask.SLOW:
            question, task = questions.get(tx.db, asked), tx.task(event.task)
            answer = f"{tasuki} answer {task.id} {'|'.join(question.choices) or 'TEXT'}"
            text = f"{clip(question.text, 1000)}\n\n{'It no longer waits.' if question.closed_at else answer}"
            return Announcement(event.id, f"#{task.id} needs you: {one_line(task.title)}", text, needs_person=True)
        case "status", {"status": Status.DONE | Status.CANCELLED as status}:
            task = tx.task(event.task)
            if not task.part_of and not task.fleet:
                done = [step for step in tx.steps(task.id).values() if step.status is Status.DONE]
                last = runs.latest(tx.db, max(done, key=lambda step: step.ended_at or 0, default=task).id)
                text = clip(last.summary, 1000) if last and status == Status.DONE else ""
                return Announcement(event.id, f"#{task.id} is {status}: {one_line(task.title)}", text or task.title)
        case "status", {"status": Status.READY} if (task := tx.task(event.task)).orders.slot and not task.assignee:
            if not (task.runner or task.workflow or task.fleet):
                return Announcement(event.id, f"#{task.id} is yours to do: {one_line(task.title)}", task.title, True)
        case "fleet_rests", {"fleet": fleet}:
            tally = ", ".join(f"{amount:,} {status}" for status, amount in listings.count_all(tx.db, fleet).items())
            title = f"Fleet {fleet} has run: {tally}"
            return Announcement(
                event.id, title, f"Such as: {one_line(tx.task(event.task).title)}\n{tasuki} list --fleet {fleet}"
            )
    return None
