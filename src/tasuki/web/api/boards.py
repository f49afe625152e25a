"""Boards as a whole."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from tasuki.web.visits import Here

router = APIRouter(tags=["boards"])
Days = Annotated[int, Query(ge=1, le=366)]


@router.get("/boards")
def list_boards(visit: Here) -> list[dict[str, Any]]:
    return [{"name": name, "current": name == visit.board.folder.name} for name in visit.gateway.names()]


@router.get("/stats")
def read_stats(visit: Here, days: Days = 30) -> dict[str, Any]:
    """Spend, outcomes and durations over the last days: in all, by profile and by day."""
    return visit.board.stats_by_day(days)


@router.post("/dispatch", status_code=204)
def start_dispatcher(visit: Here) -> None:
    """For another board than the gateway's own. It leaves when there is nothing to do."""
    visit.gateway.dispatch(visit.board)


@router.get("/hosts")
def list_hosts(visit: Here) -> list[dict[str, Any]]:
    """Of a shared board, with their load."""
    return visit.board.hosts()
