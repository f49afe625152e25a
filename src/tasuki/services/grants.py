"""Lists and takes back what a person has granted by an answer: to a profile, or in the sandbox."""

from collections.abc import Sequence

from tasuki.board import Board
from tasuki.board.permissions import revoke_grants
from tasuki.board.read.serializers import Document
from tasuki.board.sandbox_grants import list_sandbox_grants, revoke_sandbox_grants
from tasuki.config.catalog import Catalog
from tasuki.domain.permissions import Grant
from tasuki.domain.sandbox import SandboxGrant
from tasuki.domain.times import iso


def revoke(board: Board, catalog: Catalog, name: str, grant_id: int | None) -> list[Grant]:
    """Take back one of a profile's grants, or else all of them. Return those that were taken."""
    _, profile = catalog.entry(name)
    return revoke_grants(board, profile.source, grant_id)


def of_sandbox(board: Board) -> list[Document]:
    """Describe the hosts, paths and ports that answers have opened, as JSON."""
    return [_document(grant) for grant in list_sandbox_grants(board)]


def revoke_in_sandbox(board: Board, grant_ids: Sequence[int]) -> list[Document]:
    return [_document(grant) for grant in revoke_sandbox_grants(board, grant_ids)]


def _document(grant: SandboxGrant) -> Document:
    return {
        "id": grant.id,
        **grant.access.to_json(),
        "repo": grant.folder,
        "task": grant.workspace,
        "granted_at": iso(grant.granted_at),
    }
