"""Routes for schedules. One is named in the query, since its name may hold a slash."""

from typing import Any

from fastapi import APIRouter

from tasuki.board.read.json_types import Outline
from tasuki.board.read.serializers import get_outlines
from tasuki.domain.times import iso
from tasuki.schedules import service, transactions
from tasuki.web.api.bodies import Text
from tasuki.web.dependencies import Context

router = APIRouter(prefix="/schedules", tags=["schedules"])
_SHOWN_SLOTS = 3


@router.get("")
def list_schedules(ctx: Context) -> list[dict[str, Any]]:
    """List the schedules, each with its next three times.

    Of a fleet's tasks, `latest` is the one that most needs a look.
    """
    documents = []
    for schedule, latest in transactions.list_schedules(ctx.board):
        slots = []
        if schedule.next_at:
            slots = service.upcoming(schedule, ctx.board.now(), _SHOWN_SLOTS)
        documents.append(service.document(schedule, latest) | {"next": list(map(iso, slots))})
    return documents


@router.post("/pause")
def pause_schedule(ctx: Context, name: Text) -> dict[str, Any]:
    return service.document(service.pause(ctx.board, name))


@router.post("/resume")
def resume_schedule(ctx: Context, name: Text) -> dict[str, Any]:
    return service.document(service.resume(ctx.board, name))


@router.post("/run", response_model=list[Outline])
def run_schedule(ctx: Context, name: Text) -> Any:
    """Fire it once, now, beside its regular slots."""
    return get_outlines(ctx.board, service.fire_now(ctx.board, name))


@router.delete("", status_code=204)
def remove_schedule(ctx: Context, name: Text) -> None:
    service.remove(ctx.board, name)
