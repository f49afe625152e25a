"""Tasks that a run creates."""

from collections.abc import Sequence
from dataclasses import replace

from tasuki.board import caps
from tasuki.board.connection import Transaction
from tasuki.board.runs import acting, propose
from tasuki.board.tasks import create, existing
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.profiles import Access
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


def _inherit(tx: Transaction, caller: Task, draft: Draft) -> Draft:
    """A subtask has its caller's tenant, settings and code, and at most its rights."""
    own, profile = tx.profile(caller), draft.profile
    if own and profile:
        access = profile.access if own.access is Access.EDIT else own.access
        profile = replace(profile, access=access, allow=tuple(rule for rule in profile.allow if rule in own.allow))
    for dependency in draft.after:
        if tx.task(dependency).tenant != caller.tenant:
            raise Refused(f"#{dependency} belongs to another tenant.")
    home = tx.workspace(caller.workspace)
    workspace = Workspace(Kind.WORKTREE, repo=home.repo, head=home.head, source=home.id) if home.repo else Workspace()
    return replace(
        draft,
        profile=profile,
        tenant=caller.tenant,
        priority=caller.priority,
        origin=tx.origin(caller),
        workspace=workspace,
    )
