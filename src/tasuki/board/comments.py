"""Adds comments to a task."""

from tasuki.board.runs.late_writes import require_active_run
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Invalid
from tasuki.domain.runs import Ending, Run
from tasuki.domain.tasks import Task
from tasuki.domain.text import clip
from tasuki.store import history


@writes
def add_comment(tx: Transaction, task_id: int, body: str, run_id: int | None = None) -> int:
    """Add a comment by the person, or by a run that is still active. Return the comment's id."""
    if run_id:
        require_active_run(tx, run_id)
    if not body.strip():
        raise Invalid("tasks.empty_comment")
    tx.limits.check_text("comment", body)
    return _insert_comment(tx, tx.task(task_id).id, run_id, tx.author, body)


def post_reply(tx: Transaction, task: Task, run: Run, handoff: Ending) -> None:
    """Post a reply task's handoff as a comment on the task where its profile was mentioned."""
    assert task.part_of
    parts = []
    if handoff.summary.strip() not in handoff.report:
        parts.append(handoff.summary)
    if handoff.report:
        parts.append(handoff.report)
    body = clip("\n\n".join(parts), tx.limits.text, f"`tasuki show {task.id}` has it all")
    _insert_comment(tx, task.part_of, run.id, run.profile, body)


def _insert_comment(
    tx: Transaction, task_id: int, run_id: int | None, author: str, body: str
) -> int:
    comment_id = history.add_comment(
        tx.db, task=task_id, run=run_id, author=author, body=body, created_at=tx.now
    )
    tx.event(task_id, "commented", run_id, comment=comment_id, author=author)
    return comment_id
