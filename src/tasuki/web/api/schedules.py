"""Schedules. One is named in the query, since its name may hold a slash."""

from typing import Any

from fastapi import APIRouter

from tasuki.board import shapes
from tasuki.desk import schedules
from tasuki.domain.times import iso
from tasuki.web.api.bodies import Text
from tasuki.web.visits import Here

router = APIRouter(prefix="/schedules", tags=["schedules"])


@router.get("")
def list_schedules(visit: Here) -> list[dict[str, Any]]:
    """Each comes with its next three times. Of a fleet's tasks, `latest` is the one that most needs a look."""
    return [
        schedules.document(found)
        | schedules.latest_document(latest)
        | {"next": list(map(iso, schedules.upcoming(found, visit.board.now(), 3 * bool(found.next_at))))}
        for found, latest in visit.board.all_schedules()
    ]


@router.post("/pause")
def pause_schedule(visit: Here, name: Text) -> dict[str, Any]:
    return schedules.document(visit.board.pause_schedule(name, paused=True))


@router.post("/resume")
def resume_schedule(visit: Here, name: Text) -> dict[str, Any]:
    return schedules.document(visit.board.pause_schedule(name, paused=False))


@router.post("/run", response_model=list[shapes.Outline])
def run_schedule(visit: Here, name: Text) -> Any:
    """Fire it once, now, beside its regular slots."""
    return visit.board.outlines(schedules.fire_now(visit.board, name))


@router.delete("", status_code=204)
def remove_schedule(visit: Here, name: Text) -> None:
    visit.board.remove_schedule(name)
