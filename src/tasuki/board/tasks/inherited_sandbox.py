"""Keeps a run from getting work out of the sandbox by handing it on."""

from tasuki.board.transaction import Transaction
from tasuki.domain.runs import Run
from tasuki.domain.sandbox import SandboxKind


def inherited_sandbox(tx: Transaction, run: Run) -> bool | None:
    """Return `TaskConfig.sandbox` for the work that a run hands on.

    Only the person's --no-sandbox lets it out. A step's or a profile's `sandbox: false` does not,
    because that was given for one role alone.
    """
    task = tx.task(run.task)
    if task.config.sandbox is False and tx.task(task.owner).config.sandbox is False:
        return False
    if task.config.sandbox or run.sandbox is SandboxKind.TASUKI:
        return True
    return None  # True would make the work fail on a machine where the sandbox cannot start.
