"""Takes back the permissions that a person has given a profile with the answer `always`."""

from tasuki.board import Board
from tasuki.board.permissions import revoke_grants
from tasuki.config.catalog import Catalog
from tasuki.domain.permissions import Grant


def revoke(board: Board, catalog: Catalog, name: str, grant_id: int | None) -> list[Grant]:
    """Take back one of a profile's grants, or else all of them. Return those that were taken."""
    _, profile = catalog.entry(name)
    return revoke_grants(board, profile.source, grant_id)
