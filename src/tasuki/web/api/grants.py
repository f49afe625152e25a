"""Routes for the hosts, paths and ports that answers have opened in the sandbox."""

from typing import Any

from fastapi import APIRouter

from tasuki.board.read.json_types import SandboxGrant
from tasuki.services import grants
from tasuki.web.api.bodies import IdInPath
from tasuki.web.dependencies import Context

router = APIRouter(prefix="/grants", tags=["grants"])


@router.get("", response_model=list[SandboxGrant])
def list_sandbox_grants(ctx: Context) -> Any:
    """List what is open in the sandbox. With no `repo` and no `task`, a grant holds everywhere."""
    return grants.of_sandbox(ctx.board)


@router.delete("/{id}", status_code=204)
def revoke_sandbox_grant(ctx: Context, id: IdInPath) -> None:
    grants.revoke_in_sandbox(ctx.board, [id])
