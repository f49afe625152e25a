"""Tasks under another: those that its run creates, and those that a person asks for in its comments."""

from collections.abc import Sequence
from dataclasses import replace

from tasuki.board import caps, notes
from tasuki.board.connection import Transaction
from tasuki.board.runs import acting, propose
from tasuki.board.tasks import create, existing
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.runs import Ending
from tasuki.domain.states import Cap, Outcome
from tasuki.domain.tasks import Draft, Kind, Task, Workspace
from tasuki.store import links


def create_subtasks(
    tx: Transaction, run_id: int, drafts: Sequence[Draft], *, join: str | None = None
) -> list[int] | Cap:
    """With `join`, a summary of the work so far, the run ends and its task resumes when the subtasks are done.

    At a cap nothing is created: the run's verdict becomes that cap, which is returned.
    """
    run = acting(tx, run_id)
    caller = tx.task(run.task)
    if run.verdict:
        raise Refused("This run has already given its verdict, so it can create nothing more.")
    if not drafts:
        raise Invalid("Name at least one subtask.")
    if known := existing(tx, drafts[0].key, caller.tenant):
        return [known]
    for cap, needed in ((Cap.DEPTH, 1), (Cap.TASKS, len(drafts))):
        if caps.meter(tx, caller, cap).left < needed:
            propose(tx, run_id, Ending(Outcome.CAPPED, cap=cap))
            return cap
    caps.use(tx, caller, Cap.TASKS, len(drafts))
    created = [create(tx, _inherit(tx, caller, draft), parent=caller, held=bool(join)).id for draft in drafts]
    if join:
        for subtask in created:
            links.insert(tx.db, caller.id, subtask)
        propose(tx, run_id, Ending(Outcome.DELEGATED, join, {"subtasks": created}))
    return created


def mention(tx: Transaction, task_id: int, comment: str, draft: Draft) -> int:
    """A person's comment that hands a profile a subtask, whose reply lands beside it."""
    task = tx.task(task_id)
    notes.comment(tx, task.id, comment)
    return create(tx, _beneath(tx, task, replace(draft, orders=replace(draft.orders, reply=True))), parent=task).id


def _inherit(tx: Transaction, caller: Task, draft: Draft) -> Draft:
    """A run's subtask has at most its rights."""
    own, profile = tx.profile(caller), draft.profile
    for dependency in draft.after:
        if tx.task(dependency).tenant != caller.tenant:
            raise Refused(f"#{dependency} belongs to another tenant.")
    return _beneath(tx, caller, replace(draft, profile=profile.within(own) if own and profile else profile))


def _beneath(tx: Transaction, parent: Task, draft: Draft) -> Draft:
    """With its parent's tenant, settings and files."""
    home = tx.workspace(parent.workspace)
    if home.repo:
        workspace = Workspace(Kind.WORKTREE, repo=home.repo, head=home.head, source=home.id)
    else:
        workspace = Workspace(home.kind, path=home.path if home.kind is Kind.DIR else "", source=home.id)
    return replace(draft, tenant=parent.tenant, priority=parent.priority, origin=tx.origin(parent), workspace=workspace)
