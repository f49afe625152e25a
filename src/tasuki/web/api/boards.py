"""Routes about a board as a whole."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from tasuki.board import hosts
from tasuki.board.read.stats import get_daily_stats
from tasuki.web.dependencies import Context

router = APIRouter(tags=["boards"])
Days = Annotated[int, Query(ge=1, le=366)]


@router.get("/boards")
def list_boards(ctx: Context) -> list[dict[str, Any]]:
    current = ctx.board.folder.name
    return [{"name": name, "current": name == current} for name in ctx.gateway.names()]


@router.get("/stats")
def read_stats(ctx: Context, days: Days = 30) -> dict[str, Any]:
    """Show spend, outcomes and durations over the last days: in all, by profile and by day."""
    return get_daily_stats(ctx.board, days)


@router.post("/dispatch", status_code=204)
def start_dispatcher(ctx: Context) -> None:
    """Start a dispatcher for a board other than the gateway's own. It stops when it is idle."""
    ctx.gateway.dispatch(ctx.board)


@router.get("/hosts")
def list_hosts(ctx: Context) -> list[dict[str, Any]]:
    """List the hosts of a shared board, with their load."""
    return hosts.list_hosts(ctx.board)
