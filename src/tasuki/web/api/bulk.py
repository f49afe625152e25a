"""One action on several tasks. If one of them is refused, none of them changes."""

from typing import Any

from fastapi import APIRouter

from tasuki.desk import tasks
from tasuki.domain.states import Status
from tasuki.web.api import bodies
from tasuki.web.api.bodies import BulkResult
from tasuki.web.visits import Here, Visit

router = APIRouter(prefix="/bulk", tags=["bulk"])


@router.post("/move", response_model=BulkResult)
def move_tasks(visit: Here, body: bodies.BulkMove) -> Any:
    """Do to each task what dragging its card does."""
    visit.board.bulk_move(body.ids, body.status)
    tasks.await_stopping(visit.board)
    return _result(visit, body)


@router.post("/retry", response_model=BulkResult)
def retry_tasks(visit: Here, body: bodies.Selection) -> Any:
    """Run the tasks again, in the order of their dependencies."""
    visit.board.bulk_retry(body.ids)
    return _result(visit, body)


@router.post("/cancel", response_model=BulkResult)
def cancel_tasks(visit: Here, body: bodies.Selection) -> Any:
    return move_tasks(visit, bodies.BulkMove(ids=body.ids, status=Status.CANCELLED))


@router.post("/archive", response_model=BulkResult)
def archive_tasks(visit: Here, body: bodies.Selection, undo: bool = False) -> Any:
    visit.board.bulk_archive(body.ids, archived=not undo)
    return _result(visit, body)


@router.post("/assign", response_model=BulkResult)
def assign_tasks(visit: Here, body: bodies.BulkAssign) -> Any:
    tasks.assign(visit.board, visit.drafter, body.ids, body.to)
    return _result(visit, body)


def _result(visit: Visit, selection: bodies.Selection) -> dict[str, Any]:
    each_once = list(dict.fromkeys(selection.ids))
    return {"tasks": visit.board.outlines(each_once), "notices": visit.drafter.notices}
