"""Changes the record of a workspace."""

from typing import Any

from tasuki.board.runs.late_writes import require_live_run
from tasuki.board.transaction import Transaction, writes
from tasuki.store import workspaces


@writes
def update_workspace(
    tx: Transaction, /, owner: int, run: int | None = None, **changes: Any
) -> None:
    """Change fields of the workspace that the task `owner` owns.

    A change that comes from a `run` is refused if that run has ended.
    """
    if run:
        require_live_run(tx, run)
    workspaces.update(tx.db, owner, **changes)
