"""Keeps files on a task."""

from pathlib import PurePosixPath

from tasuki.board.runs.late_writes import require_active_run
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Invalid
from tasuki.domain.text import plain
from tasuki.store import history


@writes
def add_attachment(
    tx: Transaction, task_id: int, name: str, content: bytes, run_id: int | None = None
) -> None:
    """Store a file on a task, for the person or for a run that is still active.

    A file with the name of an earlier one takes its place in briefings, but both are kept.
    """
    if run_id:
        require_active_run(tx, run_id)
    tx.limits.check("attachment", "attachment", len(content))
    name = _safe_file_name(name)

    attachment_id = history.add_attachment(
        tx.db,
        task=tx.task(task_id).id,
        run=run_id,
        name=name,
        size=len(content),
        created_at=tx.now,
        content=content,
    )
    tx.event(task_id, "attached", run_id, attachment=attachment_id, name=name)


def _safe_file_name(path: str) -> str:
    """Drop folders and control characters, because runs get a copy of the file under this name."""
    name = " ".join(plain(PurePosixPath(path).name).split())
    if name in ("", ".", ".."):
        raise Invalid("tasks.attachment_without_name")
    return name
