"""Comments on a task."""

from tasuki.board.runs.late_writes import require_active_run
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Invalid
from tasuki.domain.runs import Ending, Run
from tasuki.domain.tasks import Task
from tasuki.domain.text import clip
from tasuki.store import history


@writes
def add_comment(tx: Transaction, task_id: int, body: str, run: int | None = None) -> int:
    if run:
        require_active_run(tx, run)
    if not body.strip():
        raise Invalid("The comment is empty.")
    tx.limits.check_text("comment", body)
    added = history.add_comment(
        tx.db, task=tx.task(task_id).id, run=run, author=tx.author, body=body, created_at=tx.now
    )
    tx.event(task_id, "commented", run, comment=added, author=tx.author)
    return added


def post_reply(tx: Transaction, task: Task, run: Run, handoff: Ending) -> None:
    assert task.part_of
    parts = ["" if handoff.summary.strip() in handoff.report else handoff.summary, handoff.report]
    body = clip(
        "\n\n".join(filter(None, parts)), tx.limits.text, f"`tasuki show {task.id}` has it all"
    )
    added = history.add_comment(
        tx.db, task=task.part_of, run=run.id, author=run.profile, body=body, created_at=tx.now
    )
    tx.event(task.part_of, "commented", run.id, comment=added, author=run.profile)
