"""Tasks, and the verbs that change them."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from tasuki.board.read import serializers
from tasuki.board.read.cards import get_board_summary
from tasuki.board.read.json_types import Outline, Task
from tasuki.board.tasks import archive, retry, rework
from tasuki.board.tasks.dependencies import add_dependencies, remove_dependencies
from tasuki.board.tasks.drag import drag_task
from tasuki.domain import fields, task_input
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.profiles import key
from tasuki.domain.states import Status
from tasuki.landing import service
from tasuki.services import reviews, tasks, workflows
from tasuki.store.listings import Filter
from tasuki.web.api import bodies
from tasuki.web.api.bodies import Changed, IdInPath, Limit, Position, Text
from tasuki.web.dependencies import Context

router = APIRouter(tags=["tasks"])
_LAUNCH = {"agent", "approve_plan", "auto", "here"}


def paged(request: Request, response: Response, end: int, total: int) -> None:
    response.headers["X-Total-Count"] = str(total)
    if end < total:
        response.headers["Link"] = f'<{request.url.include_query_params(offset=end)}>; rel="next"'


@router.get("/tasks", response_model=list[Outline])
def list_tasks(
    ctx: Context,
    response: Response,
    status: Annotated[list[Status], Query(default_factory=list)],
    to: Text | None = None,
    tenant: Text | None = None,
    search: Text | None = None,
    fleet: Annotated[int | None, Query(ge=1, le=2**53)] = None,
    archived: bool = False,
    limit: Limit = 50,
    offset: Position = 0,
) -> Any:
    """Unfinished ones first. The headers `X-Total-Count` and `Link` say how many there are, and where the rest is."""
    wanted = Filter(tuple(status), to and key(to), tenant, search, archived, fleet)
    found, more = serializers.list_tasks(ctx.board, wanted, limit, offset)
    paged(
        ctx.request,
        response,
        offset + limit,
        offset + len(found) + more if found else serializers.list_tasks(ctx.board, wanted, 0)[1],
    )
    return found


@router.get("/inbox", response_model=list[Outline])
def list_inbox(ctx: Context, response: Response, limit: Limit = 50, offset: Position = 0) -> Any:
    """The tasks that ask, each with its question. Paged like the tasks."""
    found = serializers.list_inbox(ctx.board, limit, offset)
    paged(ctx.request, response, offset + limit, get_board_summary(ctx.board).questions)
    return found


@router.post("/tasks", status_code=201, response_model=Changed)
def add_task(ctx: Context, body: bodies.NewTask) -> Any:
    request = fields.read(task_input.TaskInput, body.model_dump(exclude={"after"}))
    return ctx.changed(tasks.add(ctx.board, ctx.builder, request, body.after))


@router.post("/workflows", status_code=201, response_model=Changed)
def start_workflow(ctx: Context, body: bodies.NewWorkflow) -> Any:
    request = fields.read(task_input.TaskInput, body.model_dump(exclude={"workflow", *_LAUNCH}))
    return ctx.changed(
        workflows.launch(
            ctx.board, ctx.builder, body.workflow, request, **body.model_dump(include=_LAUNCH)
        )
    )


@router.get("/tasks/{id}", response_model=Task)
def show_task(ctx: Context, id: IdInPath) -> Any:
    return serializers.show_task(ctx.board, id)


@router.patch("/tasks/{id}", response_model=Changed)
def edit_task(ctx: Context, id: IdInPath, body: bodies.Edit) -> Any:
    given = body.model_dump(exclude_unset=True, exclude={"seen"})
    emptied = [name for name, value in given.items() if value in (None, [])]
    for name in emptied:
        if name not in tasks.CLEARABLE:
            raise Invalid(f"{name} cannot be empty. Give it a value, or leave it out.")
        del given[name]
    typed = fields.read(task_input.TaskInput, {"title": ""} | given)
    changes = {name: getattr(typed, name) for name in given}
    tasks.edit(ctx.board, ctx.builder, id, clear=emptied, seen=body.seen, **changes)
    return ctx.changed(id)


@router.post("/tasks/{id}/move", response_model=Changed)
def move_task(ctx: Context, id: IdInPath, body: bodies.Move) -> Any:
    """As by dragging its card: it cancels, retries or completes the task, or says why it cannot."""
    drag_task(ctx.board, id, body.status)
    tasks.await_stopping(ctx.board)
    return ctx.changed(id)


@router.post("/tasks/{id}/retry", response_model=Changed)
def retry_task(ctx: Context, id: IdInPath) -> Any:
    retry.retry_task(ctx.board, id)
    return ctx.changed(id)


@router.post("/tasks/{id}/cancel", response_model=Changed)
def cancel_task(ctx: Context, id: IdInPath) -> Any:
    return move_task(ctx, id, bodies.Move(status=Status.CANCELLED))


@router.post("/tasks/{id}/archive", response_model=Changed)
def archive_task(ctx: Context, id: IdInPath, undo: bool = False) -> Any:
    archive.archive_task(ctx.board, id, archived=not undo)
    return ctx.changed(id)


@router.post("/tasks/{id}/links", response_model=Changed)
def link_task(ctx: Context, id: IdInPath, body: bodies.Link) -> Any:
    add_dependencies(ctx.board, id, body.after)
    return ctx.changed(id)


@router.delete("/tasks/{id}/links/{after}", response_model=Changed)
def unlink_task(ctx: Context, id: IdInPath, after: IdInPath) -> Any:
    remove_dependencies(ctx.board, id, after)
    return ctx.changed(id)


@router.post("/tasks/{id}/comments", response_model=Changed)
def comment_on_task(ctx: Context, id: IdInPath, body: bodies.Words) -> Any:
    """One that starts with @PROFILE hands that profile a subtask."""
    tasks.comment(ctx.board, ctx.builder, id, body.text)
    return ctx.changed(id)


@router.post("/tasks/{id}/answer", response_model=Changed)
def answer_question(ctx: Context, id: IdInPath, body: bodies.Answer) -> Any:
    tasks.answer(ctx.board, ctx.builder, id, body.choice, _review(body), body.to, body.question)
    tasks.await_stopping(ctx.board)
    return ctx.changed(id)


@router.post("/tasks/{id}/start", response_model=Changed)
def start_step(ctx: Context, id: IdInPath, body: bodies.Start) -> Any:
    """Ask for a manual step, such as verify, commit or pr."""
    return ctx.changed(workflows.ask_for(ctx.board, id, body.step))


@router.post("/tasks/{id}/rework", response_model=Changed)
def request_rework(ctx: Context, id: IdInPath, body: bodies.Rework) -> Any:
    """Send the work back to whoever made it, with comments on lines of its diff."""
    rework.request_rework(ctx.board, id, _review(body))
    return ctx.changed(id)


@router.post("/tasks/{id}/land", response_model=Changed)
def land_task(ctx: Context, id: IdInPath, body: bodies.Land) -> Any:
    """Returns the task that does the landing."""

    def agree(warning: str) -> None:
        if not body.yes:
            raise Refused(f"{warning}\nLand that first.")

    [landing] = service.land(ctx.board, [ctx.board.task(id).owner], body.onto, body.message, agree)
    return ctx.changed(landing)


def _review(body: bodies.Answer | bodies.Rework) -> str:
    remarks = [
        reviews.Remark(item.path, item.line, item.text, item.code, item.side == "old")
        for item in body.lines
    ]
    return reviews.request(body.note or "", remarks)
