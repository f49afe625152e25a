"""Tasks, and the verbs that change them."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from tasuki.board import shapes
from tasuki.config import drafts
from tasuki.desk import reviews, tasks, workflows
from tasuki.domain import fields
from tasuki.domain.errors import Invalid, Refused
from tasuki.domain.profiles import key
from tasuki.domain.states import Status
from tasuki.store.listings import Filter
from tasuki.web.api import bodies
from tasuki.web.api.bodies import Changed, IdInPath, Limit, Position, Text
from tasuki.web.visits import Here

router = APIRouter(tags=["tasks"])
_LAUNCH = {"agent", "approve_plan", "auto", "here"}


def paged(request: Request, response: Response, end: int, total: int) -> None:
    response.headers["X-Total-Count"] = str(total)
    if end < total:
        response.headers["Link"] = f'<{request.url.include_query_params(offset=end)}>; rel="next"'


@router.get("/tasks", response_model=list[shapes.Outline])
def list_tasks(
    visit: Here,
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
    found, more = visit.board.listing(wanted, limit, offset)
    paged(
        visit.request,
        response,
        offset + limit,
        offset + len(found) + more if found else visit.board.listing(wanted, 0)[1],
    )
    return found


@router.get("/inbox", response_model=list[shapes.Outline])
def list_inbox(visit: Here, response: Response, limit: Limit = 50, offset: Position = 0) -> Any:
    """The tasks that ask, each with its question. Paged like the tasks."""
    found = visit.board.inbox(limit, offset)
    paged(visit.request, response, offset + limit, visit.board.pulse().questions)
    return found


@router.post("/tasks", status_code=201, response_model=Changed)
def add_task(visit: Here, body: bodies.NewTask) -> Any:
    request = fields.read(drafts.Request, body.model_dump(exclude={"after"}))
    return visit.changed(tasks.add(visit.board, visit.drafter, request, body.after))


@router.post("/workflows", status_code=201, response_model=Changed)
def start_workflow(visit: Here, body: bodies.NewWorkflow) -> Any:
    request = fields.read(drafts.Request, body.model_dump(exclude={"workflow", *_LAUNCH}))
    return visit.changed(
        workflows.launch(visit.board, visit.drafter, body.workflow, request, **body.model_dump(include=_LAUNCH))
    )


@router.get("/tasks/{id}", response_model=shapes.Task)
def show_task(visit: Here, id: IdInPath) -> Any:
    return visit.board.show(id)


@router.patch("/tasks/{id}", response_model=Changed)
def edit_task(visit: Here, id: IdInPath, body: bodies.Edit) -> Any:
    given = body.model_dump(exclude_unset=True, exclude={"seen"})
    emptied = [name for name, value in given.items() if value in (None, [])]
    for name in emptied:
        if name not in tasks.CLEARABLE:
            raise Invalid(f"{name} cannot be empty. Give it a value, or leave it out.")
        del given[name]
    typed = fields.read(drafts.Request, {"title": ""} | given)
    changes = {name: getattr(typed, name) for name in given}
    tasks.edit(visit.board, visit.drafter, id, clear=emptied, seen=body.seen, **changes)
    return visit.changed(id)


@router.post("/tasks/{id}/move", response_model=Changed)
def move_task(visit: Here, id: IdInPath, body: bodies.Move) -> Any:
    """As by dragging its card: it cancels, retries or completes the task, or says why it cannot."""
    visit.board.move_to(id, body.status)
    tasks.await_stopping(visit.board)
    return visit.changed(id)


@router.post("/tasks/{id}/retry", response_model=Changed)
def retry_task(visit: Here, id: IdInPath) -> Any:
    visit.board.retry(id)
    return visit.changed(id)


@router.post("/tasks/{id}/cancel", response_model=Changed)
def cancel_task(visit: Here, id: IdInPath) -> Any:
    return move_task(visit, id, bodies.Move(status=Status.CANCELLED))


@router.post("/tasks/{id}/archive", response_model=Changed)
def archive_task(visit: Here, id: IdInPath, undo: bool = False) -> Any:
    visit.board.archive(id, archived=not undo)
    return visit.changed(id)


@router.post("/tasks/{id}/links", response_model=Changed)
def link_task(visit: Here, id: IdInPath, body: bodies.Link) -> Any:
    visit.board.link(id, body.after)
    return visit.changed(id)


@router.delete("/tasks/{id}/links/{after}", response_model=Changed)
def unlink_task(visit: Here, id: IdInPath, after: IdInPath) -> Any:
    visit.board.unlink(id, after)
    return visit.changed(id)


@router.post("/tasks/{id}/comments", response_model=Changed)
def comment_on_task(visit: Here, id: IdInPath, body: bodies.Words) -> Any:
    """One that starts with @PROFILE hands that profile a subtask."""
    tasks.comment(visit.board, visit.drafter, id, body.text)
    return visit.changed(id)


@router.post("/tasks/{id}/answer", response_model=Changed)
def answer_question(visit: Here, id: IdInPath, body: bodies.Answer) -> Any:
    tasks.answer(visit.board, visit.drafter, id, body.choice, _review(body), body.to, body.question)
    tasks.await_stopping(visit.board)
    return visit.changed(id)


@router.post("/tasks/{id}/start", response_model=Changed)
def start_step(visit: Here, id: IdInPath, body: bodies.Start) -> Any:
    """Ask for a manual step, such as verify, commit or pr."""
    return visit.changed(workflows.ask_for(visit.board, id, body.step))


@router.post("/tasks/{id}/rework", response_model=Changed)
def request_rework(visit: Here, id: IdInPath, body: bodies.Rework) -> Any:
    """Send the work back to whoever made it, with comments on lines of its diff."""
    visit.board.rework(id, _review(body))
    return visit.changed(id)


@router.post("/tasks/{id}/land", response_model=Changed)
def land_task(visit: Here, id: IdInPath, body: bodies.Land) -> Any:
    """Returns the task that does the landing."""

    def agree(warning: str) -> None:
        if not body.yes:
            raise Refused(f"{warning}\nLand that first.")

    [landing] = workflows.land(visit.board, [visit.board.task(id).owner], body.onto, body.message, agree)
    return visit.changed(landing)


def _review(body: bodies.Answer | bodies.Rework) -> str:
    remarks = [reviews.Remark(item.path, item.line, item.text, item.code, item.side == "old") for item in body.lines]
    return reviews.request(body.note or "", remarks)
