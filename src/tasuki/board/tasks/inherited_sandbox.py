"""Keeps a run from getting work out of the sandbox by handing it on."""

from tasuki.board.transaction import Transaction
from tasuki.domain.runs import Run
from tasuki.domain.sandbox import SandboxKind


def inherited_sandbox(tx: Transaction, run: Run) -> bool | None:
    """Return `TaskConfig.sandbox` for the work that a run hands on, which outranks any profile.

    Only the person's --no-sandbox is passed on. A step's or a profile's `sandbox: false` is not,
    because it was given for that role alone.
    """
    task = tx.task(run.task)
    if task.config.sandbox is False and tx.task(task.owner).config.sandbox is False:
        return False
    if task.by_agent or task.config.sandbox or run.sandbox is SandboxKind.TASUKI:
        return True
    return None  # It is the user's own script, and runs outside.
