"""Keeps the hosts, paths and ports that a person has opened in the sandbox by an answer."""

from collections.abc import Sequence

from tasuki.board.transaction import Transaction, reads, writes
from tasuki.domain.errors import NotFound
from tasuki.domain.sandbox import SandboxAccess, SandboxGrant, is_covered
from tasuki.domain.tasks import Task
from tasuki.store import sandbox_grants


@reads
def stored_access(
    tx: Transaction, folder: str | None, workspace: int | None
) -> list[SandboxAccess]:
    """Return what has been granted for a folder, for a scratch workspace, and everywhere."""
    return [grant.access for grant in sandbox_grants.holding_in(tx.db, folder, workspace)]


def grants_for(tx: Transaction, task: Task) -> list[SandboxGrant]:
    """Return the grants that hold in a task's workspace."""
    workspace = tx.workspace(task.workspace)
    return sandbox_grants.holding_in(tx.db, workspace.user_folder, workspace.id)


def add_grants(
    tx: Transaction, task: Task, wanted: Sequence[SandboxAccess], *, everywhere: bool
) -> None:
    """Open these everywhere, or for the task's repository, `dir:` folder or scratch folder."""
    folder = None
    scratch_id = None
    if not everywhere:
        folder = tx.workspace(task.workspace).user_folder
        if not folder:
            scratch_id = task.workspace

    already_granted = stored_access(tx, folder, scratch_id)
    for access in wanted:
        if not is_covered(access, already_granted):
            sandbox_grants.insert(tx.db, access, folder, scratch_id, tx.now)


@reads
def list_sandbox_grants(tx: Transaction) -> list[SandboxGrant]:
    return sandbox_grants.every(tx.db)


@writes
def revoke_sandbox_grants(tx: Transaction, grant_ids: Sequence[int]) -> list[SandboxGrant]:
    """Delete and return these grants. A live run keeps the access that it has."""
    grants = {grant.id: grant for grant in sandbox_grants.every(tx.db)}
    for grant_id in grant_ids:
        if grant_id not in grants:
            raise NotFound("sandbox_grants.not_found", grant=grant_id)
        sandbox_grants.delete(tx.db, grant_id)
    return [grant for grant in grants.values() if grant.id in grant_ids]
