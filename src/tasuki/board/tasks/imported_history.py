"""Work that comes in with a past: ended, stopped or waiting for the person's word, with what was said and done."""

from collections import Counter
from typing import Any

from tasuki.board.attachments import add_attachment
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction
from tasuki.domain.imported import ImportedHistory
from tasuki.domain.states import QuestionKind, Status
from tasuki.domain.tasks import Hold
from tasuki.store import history, links, runs, tasks


def add_imported_comments(tx: Transaction, task_id: int, past: ImportedHistory) -> int:
    """Those that it does not have yet. Return how many."""
    known = Counter(
        (note.author, note.created_at) for note in history.comments(tx.db, task_id) if past.comments
    )
    fresh = []
    for said in past.comments:  # not by its text, which may have been edited
        known[said.author, said.at] -= 1
        fresh += [said] * (known[said.author, said.at] < 0)
    for said in fresh:
        tx.limits.check_text("comment", said.body)
        added = history.add_comment(
            tx.db, task=task_id, author=said.author, body=said.body, created_at=said.at
        )
        tx.event(task_id, "commented", comment=added, author=said.author)
    return len(fresh)


def add_imported_history(tx: Transaction, task_id: int, past: ImportedHistory) -> None:
    """To a new task, which is held meanwhile."""
    task, ids = tx.task(task_id), {}
    for attempt in past.attempts:
        ending = attempt.ending
        handoff = {
            name: getattr(ending, name)
            for name in ("outcome", "summary", "metadata", "report", "error")
        }
        times = {
            "started_at": attempt.started_at,
            "ended_at": attempt.ended_at,
            "lease_until": attempt.ended_at,
        }
        ids[attempt.id] = runs.insert(
            tx.db,
            task=task.id,
            profile=attempt.profile,
            tenant=task.tenant or "",
            token="",
            slot=0,
            host="",
            **handoff,
            **times,
        )
    for event in past.happenings:
        history.add_event(
            tx.db,
            task=task.id,
            run=ids.get(event.run or -1),
            kind=event.kind,
            at=event.at,
            data=event.data,
        )
    for name, read in past.attachments:
        add_attachment(tx, task.id, name, read())
    changes: dict[str, Any] = {
        "created_at": past.created_at or task.created_at,
        "assignee": task.assignee or past.assignee,
    }
    if past.status and past.status.ended:
        changes |= {
            "status": past.status,
            "ended_at": past.ended_at or tx.now,
            "archived": past.archived,
            "hold": Hold.NONE,
            "wake_at": None,
        }
        links.follow(tx.db, task.id, past.status)
    tasks.update(tx.db, task.id, **changes)


def restore_imported_status(tx: Transaction, task_id: int, past: ImportedHistory | None) -> None:
    """Once its links are there."""
    task = tx.task(task_id)
    if not (past and past.status):
        transitions.release(tx, task)
    elif past.status.stopped:
        tasks.update(tx.db, task.id, hold=Hold.NONE)
        transitions.ask(
            tx,
            tx.task(task.id),
            QuestionKind.INPUT if past.status is Status.BLOCKED else QuestionKind.APPROVAL,
            past.question,
        )
    elif past.status is Status.TRIAGE:
        tasks.update(tx.db, task.id, hold=Hold.NONE, wake_at=None)
    elif not past.status.ended:
        tasks.update(tx.db, task.id, hold=Hold.IMPORTED)
