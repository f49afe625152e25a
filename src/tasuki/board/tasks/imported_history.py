"""Stores what an imported task brings along: its status, runs, events, comments and files."""

from collections import Counter
from typing import Any

from tasuki.board.attachments import add_attachment
from tasuki.board.tasks import transitions
from tasuki.board.transaction import Transaction
from tasuki.domain.imported import ImportedComment, ImportedHistory, ImportedRun
from tasuki.domain.messages import Message, as_message
from tasuki.domain.states import QuestionKind, Status
from tasuki.domain.tasks import Hold, Task
from tasuki.store import history, links, runs, tasks


def add_imported_comments(tx: Transaction, task_id: int, imported: ImportedHistory) -> int:
    """Add the comments that the task does not have yet, and return how many those are."""
    new_comments = _missing_comments(tx, task_id, imported.comments)
    for comment in new_comments:
        tx.limits.check_text("comment", comment.body)
        comment_id = history.add_comment(
            tx.db, task=task_id, author=comment.author, body=comment.body, created_at=comment.at
        )
        tx.event(task_id, "commented", comment=comment_id, author=comment.author)
    return len(new_comments)


def _missing_comments(
    tx: Transaction, task_id: int, comments: list[ImportedComment]
) -> list[ImportedComment]:
    """Compare comments by author and time only, because their texts may have been edited."""
    stored = history.comments(tx.db, task_id)
    unmatched = Counter((comment.author, comment.created_at) for comment in stored)
    missing = []
    for comment in comments:
        if unmatched[comment.author, comment.at] > 0:
            unmatched[comment.author, comment.at] -= 1
        else:
            missing.append(comment)
    return missing


def add_imported_history(tx: Transaction, task_id: int, imported: ImportedHistory) -> None:
    """Give a new task its runs, events and attachments. The task is on hold meanwhile."""
    task = tx.task(task_id)

    # The events name runs by the ids that those had before the import.
    run_ids: dict[int | None, int] = {}
    for run in imported.runs:
        run_ids[run.id] = _insert_run(tx, task, run)
    for event in imported.events:
        run_id = run_ids.get(event.run or None)
        history.add_event(
            tx.db, task=task.id, run=run_id, kind=event.kind, at=event.at, data=event.data
        )
    for name, read_content in imported.attachments:
        add_attachment(tx, task.id, name, read_content())

    changes: dict[str, Any] = {
        "created_at": imported.created_at or task.created_at,
        "assignee": task.assignee or imported.assignee,
    }
    if imported.status and imported.status.ended:
        changes.update(
            status=imported.status,
            ended_at=imported.ended_at or tx.now,
            archived=imported.archived,
            hold=Hold.NONE,
            wake_at=None,
        )
        links.update_states(tx.db, task.id, imported.status)
    tasks.update(tx.db, task.id, **changes)


def _insert_run(tx: Transaction, task: Task, run: ImportedRun) -> int:
    error = run.ending.error
    return runs.insert(
        tx.db,
        task=task.id,
        profile=run.profile,
        tenant=task.tenant or "",
        token="",
        slot=0,
        host="",
        outcome=run.ending.outcome,
        summary=run.ending.summary,
        metadata=run.ending.metadata,
        report=run.ending.report,
        error=None if error is None else str(error),
        error_message=as_message(error) if error else None,
        started_at=run.started_at,
        ended_at=run.ended_at,
        lease_until=run.ended_at,
    )


def restore_imported_status(
    tx: Transaction, task_id: int, imported: ImportedHistory | None
) -> None:
    """End the hold of a new task once its dependencies are there, and give it its old status.

    A task that had not ended waits for a person. One without an old status simply starts.
    """
    task = tx.task(task_id)
    if not imported or not imported.status:
        transitions.release(tx, task)
    elif imported.status.stopped:
        tasks.update(tx.db, task.id, hold=Hold.NONE)
        kind = QuestionKind.INPUT if imported.status is Status.BLOCKED else QuestionKind.APPROVAL
        question = Message("questions.imported", text=imported.question)
        transitions.ask(tx, tx.task(task.id), kind, question)
    elif imported.status is Status.TRIAGE:
        tasks.update(tx.db, task.id, hold=Hold.NONE, wake_at=None)
    elif not imported.status.ended:
        tasks.update(tx.db, task.id, hold=Hold.IMPORTED)
