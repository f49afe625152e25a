"""One action on several tasks. If one of them is refused, none of them changes."""

from typing import Any

from fastapi import APIRouter

from tasuki.board.read.serializers import get_outlines
from tasuki.board.tasks import bulk
from tasuki.board.tasks.bulk import drag_tasks
from tasuki.domain.states import Status
from tasuki.services import tasks
from tasuki.web.api import bodies
from tasuki.web.api.bodies import BulkResult
from tasuki.web.dependencies import Context, RequestContext

router = APIRouter(prefix="/bulk", tags=["bulk"])


@router.post("/move", response_model=BulkResult)
def move_tasks(ctx: Context, body: bodies.BulkMove) -> Any:
    """Do to each task what dragging its card does."""
    drag_tasks(ctx.board, body.ids, body.status)
    tasks.await_stopping(ctx.board)
    return _result(ctx, body)


@router.post("/retry", response_model=BulkResult)
def retry_tasks(ctx: Context, body: bodies.Selection) -> Any:
    """Run the tasks again, in the order of their dependencies."""
    bulk.retry_tasks(ctx.board, body.ids)
    return _result(ctx, body)


@router.post("/cancel", response_model=BulkResult)
def cancel_tasks(ctx: Context, body: bodies.Selection) -> Any:
    return move_tasks(ctx, bodies.BulkMove(ids=body.ids, status=Status.CANCELLED))


@router.post("/archive", response_model=BulkResult)
def archive_tasks(ctx: Context, body: bodies.Selection, undo: bool = False) -> Any:
    bulk.archive_tasks(ctx.board, body.ids, archived=not undo)
    return _result(ctx, body)


@router.post("/assign", response_model=BulkResult)
def assign_tasks(ctx: Context, body: bodies.BulkAssign) -> Any:
    tasks.assign(ctx.board, ctx.builder, body.ids, body.to)
    return _result(ctx, body)


def _result(ctx: RequestContext, selection: bodies.Selection) -> dict[str, Any]:
    each_once = list(dict.fromkeys(selection.ids))
    return {
        "tasks": get_outlines(ctx.board, each_once),
        "notices": list(map(str, ctx.builder.notices)),
    }
