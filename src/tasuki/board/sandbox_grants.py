"""Keeps the hosts, paths and ports that a person has opened in the sandbox by an answer."""

from tasuki.board.transaction import Transaction, reads
from tasuki.domain.sandbox import SandboxAccess
from tasuki.store import sandbox_grants


@reads
def stored_access(
    tx: Transaction, folder: str | None, workspace: int | None
) -> list[SandboxAccess]:
    """Return what has been granted for a folder, for a scratch workspace, and everywhere."""
    return [grant.access for grant in sandbox_grants.holding_in(tx.db, folder, workspace)]
