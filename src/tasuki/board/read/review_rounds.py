"""Finds where the last round of a review ended."""

from tasuki.board.transaction import Transaction, reads
from tasuki.domain.states import Outcome, Status
from tasuki.store import history


@reads
def tree_of_last_round(tx: Transaction, task_id: int) -> str | None:
    """Return the files as they were when the person last asked for changes.

    Later rounds, such as the fix for a red check, must not hide the change that the person asked for. Only if the
    person has asked for none, a reviewer's last request counts, and without that the last fix.
    """
    owner = tx.task(task_id).owner
    members = [owner, *(step.id for step in tx.steps(owner).values())]
    tree = by_person = by_reviewer = by_anybody = None
    reopened = False
    for event in history.events(tx.db, members, 0, 2**31):
        match event.kind:
            case "run_started":
                reopened = False
            case "run_ended" if event.run:
                tree = tx.run(event.run).tree or tree
                if event.data.get("outcome") == Outcome.CHANGES_REQUESTED:
                    by_reviewer = tree
            case "status" if event.task == owner and event.data.get("was") == Status.DONE:
                reopened = True
            case "answered" if event.data.get("choice") == "changes":
                by_person = tree
            case "answered" if event.data.get("choice") == "fix":
                by_anybody = tree
            case "rework":
                by_anybody = tree
                if (
                    reopened
                ):  # Work that is done has no question, so it is sent back without an answer.
                    by_person = tree
    return by_person or by_reviewer or by_anybody
