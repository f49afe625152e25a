"""What clean-up needs to know about the files that are saved in git."""

from tasuki.board.connection import Transaction
from tasuki.domain.tasks import Workspace
from tasuki.store import tasks


def workspaces_to_compact(tx: Transaction) -> list[Workspace]:
    """Find this host's workspaces that still have their earlier saves, whether or not their tasks have ended."""
    return [workspace for workspace in tasks.to_compact(tx.db) if tx.is_here(workspace.home)]


def unsent_starts(tx: Transaction) -> set[str]:
    """Find the commits that unfinished tasks start from, and that reach other hosts in no other way."""
    return set(tasks.unsent_starts(tx.db))
