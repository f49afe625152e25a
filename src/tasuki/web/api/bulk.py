"""Routes for one action on several tasks. If one of them is refused, none of them changes."""

from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter

from tasuki.board.read.serializers import get_outlines
from tasuki.domain.messages import Message
from tasuki.services import tasks
from tasuki.web.api import bodies
from tasuki.web.api.bodies import BulkResult
from tasuki.web.dependencies import Context, RequestContext

router = APIRouter(prefix="/bulk", tags=["bulk"])


@router.post("/move", response_model=BulkResult)
def move_tasks(ctx: Context, body: bodies.BulkMove) -> Any:
    """Do to each task what dragging its card does."""
    notices = tasks.move(ctx.board, body.ids, body.status)
    return _result(ctx, body.ids, notices)


@router.post("/retry", response_model=BulkResult)
def retry_tasks(ctx: Context, body: bodies.BulkRetry) -> Any:
    """Run the tasks again, in the order of their dependencies."""
    notices = tasks.retry(ctx.board, body.ids, fresh=body.fresh, agent=body.agent)
    return _result(ctx, body.ids, notices)


@router.post("/cancel", response_model=BulkResult)
def cancel_tasks(ctx: Context, body: bodies.Selection) -> Any:
    notices = tasks.cancel(ctx.board, body.ids)
    return _result(ctx, body.ids, notices)


@router.post("/archive", response_model=BulkResult)
def archive_tasks(ctx: Context, body: bodies.Selection, undo: bool = False) -> Any:
    tasks.archive(ctx.board, body.ids, undo=undo)
    return _result(ctx, body.ids)


@router.post("/assign", response_model=BulkResult)
def assign_tasks(ctx: Context, body: bodies.BulkAssign) -> Any:
    tasks.assign(ctx.board, ctx.builder, body.ids, body.to)
    return _result(ctx, body.ids)


def _result(
    ctx: RequestContext, task_ids: list[int], notices: Sequence[Message] = ()
) -> dict[str, Any]:
    each_once = list(dict.fromkeys(task_ids))
    return {"tasks": get_outlines(ctx.board, each_once), "notices": ctx.notices(notices)}
