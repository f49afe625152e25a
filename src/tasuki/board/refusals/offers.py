"""Chooses which refusals a question offers to grant, and describes them to the person."""

from collections.abc import Sequence

from tasuki.board.refusals.dangers import danger_of
from tasuki.board.sandbox_grants import grants_for
from tasuki.board.transaction import Transaction
from tasuki.domain.messages import Message
from tasuki.domain.sandbox import MOST_OFFERED, SandboxAccess, is_covered
from tasuki.domain.sandbox_targets import is_well_formed
from tasuki.domain.tasks import Task
from tasuki.host import sandbox_paths


def grantable(
    tx: Transaction, task: Task, wanted: Sequence[SandboxAccess], started_at: int
) -> list[SandboxAccess]:
    """Return what a grant could open for a run that started at this time.

    A link comes with the path that it leads to, so that the person sees what they really open.
    What had been granted before the run is left out, since granting it again would not help.
    """
    earlier = [grant.access for grant in grants_for(tx, task) if grant.granted_at <= started_at]
    offered = []
    for access in wanted:
        if not is_well_formed(access) or sandbox_paths.is_too_wide(access, tx.folder.home):
            continue
        with_destination = [sandbox_paths.expanded(access), sandbox_paths.resolved(access)]
        if all(map(is_well_formed, with_destination)):
            offered += [item for item in with_destination if not is_covered(item, earlier)]
    return list(dict.fromkeys(offered))


def not_granted(
    tx: Transaction, task: Task, offered: Sequence[SandboxAccess]
) -> list[SandboxAccess]:
    """Return what has no grant yet. Of too many, the latest are the likeliest cause."""
    granted = [grant.access for grant in grants_for(tx, task)]
    missing = [access for access in offered if not is_covered(access, granted)]
    return missing[-MOST_OFFERED:]


def describe(
    tx: Transaction, task: Task, offered: Sequence[SandboxAccess], *, is_request: bool
) -> Message:
    """List the access with its dangers, and say what the two answers do."""
    folder = tx.workspace(task.workspace).user_folder
    lines = [
        Message("sandbox_grants.entry", access=access.message, danger=danger_of(access, folder))
        for access in offered
    ]
    if folder:
        answers = Message("sandbox_grants.answers_for_folder", folder=folder)
    else:
        answers = Message("sandbox_grants.answers_for_task")

    if is_request:
        return Message("sandbox_grants.requested", entries=lines, answers=answers)
    return Message("sandbox_grants.refused", entries=lines, answers=answers)
