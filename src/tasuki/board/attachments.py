"""Files that are kept on a task."""

from pathlib import PurePosixPath

from tasuki.board.runs.late_writes import require_active_run
from tasuki.board.transaction import Transaction, writes
from tasuki.domain.errors import Invalid
from tasuki.domain.text import plain
from tasuki.store import history


@writes
def add_attachment(
    tx: Transaction, task_id: int, name: str, content: bytes, run: int | None = None
) -> None:
    """An attachment with the name of an earlier one takes its place in briefings; both are kept."""
    if run:
        require_active_run(tx, run)
    tx.limits.check("attachment", "attachment", len(content))
    name = " ".join(plain(PurePosixPath(name).name).split())
    if name in ("", ".", ".."):
        raise Invalid("An attachment needs a file name.")
    added = history.add_attachment(
        tx.db,
        task=tx.task(task_id).id,
        run=run,
        name=name,
        size=len(content),
        created_at=tx.now,
        content=content,
    )
    tx.event(task_id, "attached", run, attachment=added, name=name)
