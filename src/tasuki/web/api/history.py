"""What hangs on a task: events, transcripts, attachments, its diff and its graph."""

from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Header, Query, Response
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from tasuki.board.attachments import add_attachment
from tasuki.board.read import serializers
from tasuki.board.read.graph import get_graph
from tasuki.board.read.json_types import Event
from tasuki.board.read.records import get_attachment_content, get_transcript, list_attachments
from tasuki.domain.errors import NotFound, Refused
from tasuki.domain.messages import unknown
from tasuki.domain.times import iso
from tasuki.services import reviews
from tasuki.web import stream
from tasuki.web.api.bodies import Changed, IdInPath, Limit, Position, Text
from tasuki.web.dependencies import Context
from tasuki.workspaces.workspace import Workspace

router = APIRouter(tags=["history"])
_BYTES = {
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
}


@router.get(
    "/events", response_model=list[Event], responses={200: {"content": {"text/event-stream": {}}}}
)
def list_events(
    ctx: Context,
    task: Annotated[int | None, Query(ge=1, le=2**53)] = None,
    after: Position = 0,
    limit: Limit = 1000,
    last_event_id: Annotated[int | None, Header(ge=0, le=2**53)] = None,
) -> Any:
    """The events after the one numbered `after`. With `Accept: text/event-stream` they go on coming."""
    found = serializers.list_events(
        ctx.board, task, after := after if last_event_id is None else last_event_id, limit
    )
    if "text/event-stream" in ctx.request.headers.get("accept", ""):
        return StreamingResponse(stream.events(ctx, task, after), media_type="text/event-stream")
    return found


@router.get("/runs/{id}/transcript")
def read_transcript(
    ctx: Context, id: IdInPath, after: Position = 0, limit: Limit = 200
) -> list[dict[str, Any]]:
    """The entries after the one numbered `after`."""
    entries = get_transcript(ctx.board, ctx.board.run(id).id, after, limit)
    return [vars(entry) | {"at": iso(entry.at)} for entry in entries]


@router.get("/tasks/{id}/diff")
def read_diff(
    ctx: Context, id: IdInPath, since: Literal["start", "round"] = "start"
) -> dict[str, Any]:
    """What the task has changed: from its start, or since it was last sent back."""
    workspace = Workspace(ctx.board, id)
    start = reviews.last_round(workspace) if since == "round" else reviews.LastRound()
    if start.cleaned_up:
        raise Refused(
            "The files of the last round have been cleaned up. Ask for the diff since the start."
        )
    return {
        "id": id,
        "diff": workspace.changes("--patch", since=start.tree).decode(errors="replace"),
    }


@router.get("/tasks/{id}/graph")
def read_graph(ctx: Context, id: IdInPath) -> dict[str, Any]:
    """The nearest 60 tasks that are linked to it."""
    return get_graph(ctx.board, id)


@router.get("/tasks/{id}/attachments/{name}", response_class=Response, responses={200: _BYTES})
def download_attachment(ctx: Context, id: IdInPath, name: Text) -> Response:
    files = {file.name: file.id for file in list_attachments(ctx.board, id)}
    if name not in files:
        raise NotFound(unknown("attachment", name, files))
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(
        get_attachment_content(ctx.board, files[name]),
        headers=headers,
        media_type="application/octet-stream",
    )


@router.put(
    "/tasks/{id}/attachments/{name}", response_model=Changed, openapi_extra={"requestBody": _BYTES}
)
async def upload_attachment(ctx: Context, id: IdInPath, name: Text) -> Any:
    await run_in_threadpool(add_attachment, ctx.board, id, name, await ctx.request.body())
    return await run_in_threadpool(ctx.changed, id)
