"""What hangs on a task: events, transcripts, attachments, its diff and its graph."""

from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Header, Query, Response
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from tasuki.board import shapes
from tasuki.desk import reviews
from tasuki.domain.errors import NotFound, Refused, unknown
from tasuki.domain.times import iso
from tasuki.tools.workplace import Workplace
from tasuki.web import stream
from tasuki.web.api.bodies import Changed, IdInPath, Limit, Position, Text
from tasuki.web.visits import Here

router = APIRouter(tags=["history"])
_BYTES = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


@router.get("/events", response_model=list[shapes.Event], responses={200: {"content": {"text/event-stream": {}}}})
def list_events(
    visit: Here,
    task: Annotated[int | None, Query(ge=1, le=2**53)] = None,
    after: Position = 0,
    limit: Limit = 1000,
    last_event_id: Annotated[int | None, Header(ge=0, le=2**53)] = None,
) -> Any:
    """The events after the one numbered `after`. With `Accept: text/event-stream` they go on coming."""
    found = visit.board.events(task, after := after if last_event_id is None else last_event_id, limit)
    if "text/event-stream" in visit.request.headers.get("accept", ""):
        return StreamingResponse(stream.events(visit, task, after), media_type="text/event-stream")
    return found


@router.get("/runs/{id}/transcript")
def read_transcript(visit: Here, id: IdInPath, after: Position = 0, limit: Limit = 200) -> list[dict[str, Any]]:
    """The entries after the one numbered `after`."""
    entries = visit.board.transcript(visit.board.run(id).id, after, limit)
    return [vars(entry) | {"at": iso(entry.at)} for entry in entries]


@router.get("/tasks/{id}/diff")
def read_diff(visit: Here, id: IdInPath, since: Literal["start", "round"] = "start") -> dict[str, Any]:
    """What the task has changed: from its start, or since it was last sent back."""
    workplace = Workplace(visit.board, id)
    start = reviews.last_round(workplace) if since == "round" else reviews.LastRound()
    if start.cleaned_up:
        raise Refused("The files of the last round have been cleaned up. Ask for the diff since the start.")
    return {"id": id, "diff": workplace.changes("--patch", since=start.tree).decode(errors="replace")}


@router.get("/tasks/{id}/graph")
def read_graph(visit: Here, id: IdInPath) -> dict[str, Any]:
    """The nearest 60 tasks that are linked to it."""
    return visit.board.graph(id)


@router.get("/tasks/{id}/attachments/{name}", response_class=Response, responses={200: _BYTES})
def download_attachment(visit: Here, id: IdInPath, name: Text) -> Response:
    files = {file.name: file.id for file in visit.board.attachments(id)}
    if name not in files:
        raise NotFound(unknown("attachment", name, files))
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(visit.board.content(files[name]), headers=headers, media_type="application/octet-stream")


@router.put("/tasks/{id}/attachments/{name}", response_model=Changed, openapi_extra={"requestBody": _BYTES})
async def upload_attachment(visit: Here, id: IdInPath, name: Text) -> Any:
    await run_in_threadpool(visit.board.attach, id, name, await visit.request.body())
    return await run_in_threadpool(visit.changed, id)
