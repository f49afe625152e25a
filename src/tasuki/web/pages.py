"""The board, the inbox, and the pages about profiles, schedules and spend."""

from functools import partial
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Query
from starlette.responses import HTMLResponse

from tasuki import runners
from tasuki.desk import profiles, schedules
from tasuki.domain.errors import Invalid
from tasuki.domain.states import Status
from tasuki.store.listings import Filter, Grouping
from tasuki.web import pictures, rendering
from tasuki.web.api.boards import Days
from tasuki.web.api.bodies import Position, Text
from tasuki.web.visits import Here, Visit

router = APIRouter()
_IN_A_COLUMN, _IN_A_LANE, _ON_A_PAGE = 20, 4, 60
_FILTERS = ("search", "to", "tenant", "fleet", "status", "archived", "lanes", "offset")


def page(visit: Visit, template: str, **context: Any) -> HTMLResponse:
    board, query = visit.board, visit.request.query_params
    elsewhere = {} if board is visit.gateway.board else {"board": board.folder.name}
    filters = {name: query[name] for name in _FILTERS if name in query}

    def url(path: str, /, **values: object) -> str:
        given = urlencode({name: value for name, value in (elsewhere | values).items() if value is not None})
        return f"{path}?{given}" if given else path

    shared = {"board": board, "boards": visit.gateway.names(), "pulse": board.pulse(), "states": list(Status)}
    carried = filters if "lanes" in context else {}  # only the board's own pages keep its filters
    links = {"url": url, "over": partial(url, **carried), "filters": filters, "path": visit.request.url.path}
    return HTMLResponse(rendering.render(visit.request, template, **shared, **links, **context))


def _columns(
    visit: Here,
    search: Text | None = None,
    to: Text | None = None,
    tenant: Text | None = None,
    fleet: Annotated[int | None, Query(ge=1, le=2**53)] = None,
    status: Status | None = None,
    archived: bool = False,
    lanes: Literal["profile", "tenant"] | None = None,
    offset: Position = 0,
) -> dict[str, Any]:
    """The board, which also lies beneath a drawer. A step is a card only among its profile's work."""
    by: Grouping | None = None if not lanes else "assignee" if lanes == "profile" else "tenant"
    by_profile = by == "assignee" or bool(to)
    wanted = Filter((status,) if status else (), to, tenant, search, archived, fleet, steps=by_profile)
    depth = _IN_A_LANE if by else _ON_A_PAGE if status else _IN_A_COLUMN
    found, more = visit.board.lanes(wanted, by, depth, offset * bool(status))
    cards = [card for lane in found for column in lane.columns for card in column.cards]
    visit.notice_hand_edits(cards, beneath_drawer=visit.request.url.path != "/")
    names = profiles.usable(visit.drafter.catalog())
    return {"lanes": found, "more_lanes": more, "depth": depth, "offset": offset, "profiles": names}


Columns = Annotated[dict[str, Any], Depends(_columns)]


@router.get("/")
def board_page(visit: Here, columns: Columns) -> HTMLResponse:
    return page(visit, "board.html", **columns)


@router.get("/new")
def new_page(visit: Here, columns: Columns, kind: Literal["workflow", "task"] = "workflow") -> HTMLResponse:
    catalog = visit.drafter.catalog()
    flows = [entry.item for entry in catalog.workflows.values() if not isinstance(entry.item, Invalid)]
    repos = list(dict.fromkeys([*([str(catalog.repo)] if catalog.repo else []), *visit.board.repos()]))
    offered = {"workflows": [flow for flow in flows if flow.name != "checkout"], "agents": runners.agents()}
    return page(visit, "new.html", kind=kind, repos=repos, **offered, **columns)


@router.get("/inbox")
def inbox_page(visit: Here, offset: Position = 0) -> HTMLResponse:
    board = visit.board
    offset = min(offset, max(board.pulse().questions - 1, 0) // _IN_A_COLUMN * _IN_A_COLUMN)
    asking = [(task, board.card(board.task(task["id"]).owner)) for task in board.inbox(_IN_A_COLUMN, offset)]
    visit.notice_hand_edits([owner for _, owner in asking])
    said = {owner["id"]: board.latest_handoffs(owner["id"]) for _, owner in asking}
    return page(visit, "inbox.html", asking=asking, said=said, offset=offset, depth=_IN_A_COLUMN)


@router.get("/profiles")
def profiles_page(visit: Here) -> HTMLResponse:
    catalog = visit.drafter.catalog()
    return page(visit, "profiles.html", profiles=profiles.outlines(visit.board, catalog), skipped=catalog.skipped())


@router.get("/profiles/{name}")
def profile_page(visit: Here, name: Text, search: Text | None = None, offset: Position = 0) -> HTMLResponse:
    board, catalog = visit.board, visit.drafter.catalog()
    notes = board.recall(profiles.mind(board, catalog, name), None, search)
    found = profiles.show(board, catalog, name)
    return page(visit, "profile.html", profile=found, notes=notes, offset=offset, depth=_ON_A_PAGE)


@router.get("/schedules")
def schedules_page(visit: Here) -> HTMLResponse:
    board = visit.board
    rows = [
        (found, schedules.upcoming(found, board.now(), 3 * bool(found.next_at)), latest)
        for found, latest in board.all_schedules()
    ]
    return page(visit, "schedules.html", rows=rows)


@router.get("/stats")
def stats_page(visit: Here, days: Days = 30) -> HTMLResponse:
    return page(visit, "stats.html", stats=visit.board.stats_by_day(days), ceiling=pictures.ceiling)


@router.get("/hosts")
def hosts_page(visit: Here) -> HTMLResponse:
    return page(visit, "hosts.html", hosts=visit.board.hosts())
