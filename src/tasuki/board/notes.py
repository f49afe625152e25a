"""Comments and attachments."""

from pathlib import PurePosixPath

from tasuki.board.connection import Transaction
from tasuki.board.runs import acting, propose
from tasuki.board.views import news
from tasuki.domain.errors import Invalid
from tasuki.domain.runs import Ending, Run
from tasuki.domain.tasks import Task
from tasuki.domain.text import clip, plain
from tasuki.store import history


def comment(tx: Transaction, task_id: int, body: str, run: int | None = None) -> int:
    if run:
        acting(tx, run)
    if not body.strip():
        raise Invalid("The comment is empty.")
    tx.limits.check_text("comment", body)
    added = history.add_comment(
        tx.db, task=tx.task(task_id).id, run=run, author=tx.author, body=body, created_at=tx.now
    )
    tx.event(task_id, "commented", run, comment=added, author=tx.author)
    return added


def reply(tx: Transaction, task: Task, run: Run, handoff: Ending) -> None:
    assert task.part_of
    parts = ["" if handoff.summary.strip() in handoff.report else handoff.summary, handoff.report]
    body = clip("\n\n".join(filter(None, parts)), tx.limits.text, f"`tasuki show {task.id}` has it all")
    added = history.add_comment(tx.db, task=task.part_of, run=run.id, author=run.profile, body=body, created_at=tx.now)
    tx.event(task.part_of, "commented", run.id, comment=added, author=run.profile)


def attach(tx: Transaction, task_id: int, name: str, content: bytes, run: int | None = None) -> None:
    """An attachment with the name of an earlier one takes its place in briefings; both are kept."""
    if run:
        acting(tx, run)
    tx.limits.check("attachment", "attachment", len(content))
    name = " ".join(plain(PurePosixPath(name).name).split())
    if name in ("", ".", ".."):
        raise Invalid("An attachment needs a file name.")
    added = history.add_attachment(
        tx.db, task=tx.task(task_id).id, run=run, name=name, size=len(content), created_at=tx.now, content=content
    )
    tx.event(task_id, "attached", run, attachment=added, name=name)


def propose_if_informed(tx: Transaction, run: int, verdict: Ending, seen: int) -> bool:
    """Record a verdict, unless there are comments that the run has not been shown."""
    if news(tx, run, seen):
        return False
    propose(tx, run, verdict)
    return True
