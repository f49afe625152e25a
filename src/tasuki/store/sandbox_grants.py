"""Stores the hosts, paths and ports that people have opened in the sandbox by an answer."""

from tasuki.domain.sandbox import SandboxAccess, SandboxGrant
from tasuki.store.database import Database


def insert(
    db: Database, access: SandboxAccess, folder: str | None, workspace: int | None, now: int
) -> None:
    db.insert(
        "sandbox_grants",
        kind=access.kind,
        target=access.target,
        folder=folder,
        workspace=workspace,
        granted_at=now,
    )


def every(db: Database) -> list[SandboxGrant]:
    return db.select(SandboxGrant, "sandbox_grants ORDER BY id")


def holding_in(db: Database, folder: str | None, workspace: int | None) -> list[SandboxGrant]:
    """Return the grants for a folder or a scratch workspace, and those that hold everywhere."""
    query = """sandbox_grants WHERE folder = ? OR workspace = ?
               OR (folder IS NULL AND workspace IS NULL) ORDER BY id"""
    return db.select(SandboxGrant, query, folder or "", workspace or 0)


def delete(db: Database, grant_id: int) -> None:
    db.rows("DELETE FROM sandbox_grants WHERE id = ?", grant_id)
