"""The board, the inbox, and the pages about profiles, schedules and spend."""

from functools import partial
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Query
from starlette.responses import HTMLResponse

from tasuki import runners
from tasuki.board.hosts import list_hosts
from tasuki.board.memory import find_notes
from tasuki.board.read.cards import get_board_summary, get_card, list_lanes
from tasuki.board.read.handoffs import latest_handoffs
from tasuki.board.read.serializers import list_inbox
from tasuki.board.read.stats import get_daily_stats
from tasuki.board.read.workspaces import recent_repos
from tasuki.domain.errors import Invalid
from tasuki.domain.states import Status
from tasuki.schedules import service
from tasuki.schedules.transactions import list_schedules
from tasuki.services import profiles
from tasuki.store.listings import Filter, Grouping
from tasuki.web import charts, rendering
from tasuki.web.api.boards import Days
from tasuki.web.api.bodies import Position, Text
from tasuki.web.dependencies import Context, RequestContext

router = APIRouter()
_IN_A_COLUMN, _IN_A_LANE, _ON_A_PAGE = 20, 4, 60
_FILTERS = ("search", "to", "tenant", "fleet", "status", "archived", "lanes", "offset")


def page(ctx: RequestContext, template: str, **context: Any) -> HTMLResponse:
    board, query = ctx.board, ctx.request.query_params
    elsewhere = {} if board is ctx.gateway.board else {"board": board.folder.name}
    filters = {name: query[name] for name in _FILTERS if name in query}

    def url(path: str, /, **values: object) -> str:
        given = urlencode(
            {name: value for name, value in (elsewhere | values).items() if value is not None}
        )
        return f"{path}?{given}" if given else path

    shared = {
        "board": board,
        "boards": ctx.gateway.names(),
        "pulse": get_board_summary(board),
        "states": list(Status),
    }
    carried = filters if "lanes" in context else {}  # only the board's own pages keep its filters
    links = {
        "url": url,
        "over": partial(url, **carried),
        "filters": filters,
        "path": ctx.request.url.path,
    }
    return HTMLResponse(rendering.render(ctx.request, template, **shared, **links, **context))


def _columns(
    ctx: Context,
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
    wanted = Filter(
        (status,) if status else (), to, tenant, search, archived, fleet, steps=by_profile
    )
    depth = _IN_A_LANE if by else _ON_A_PAGE if status else _IN_A_COLUMN
    found, more = list_lanes(ctx.board, wanted, by, depth, offset * bool(status))
    cards = [card for lane in found for column in lane.columns for card in column.cards]
    ctx.notice_hand_edits(cards, beneath_drawer=ctx.request.url.path != "/")
    names = profiles.usable(ctx.builder.catalog())
    return {"lanes": found, "more_lanes": more, "depth": depth, "offset": offset, "profiles": names}


Columns = Annotated[dict[str, Any], Depends(_columns)]


@router.get("/")
def board_page(ctx: Context, columns: Columns) -> HTMLResponse:
    return page(ctx, "board.html", **columns)


@router.get("/new")
def new_page(
    ctx: Context, columns: Columns, kind: Literal["workflow", "task"] = "workflow"
) -> HTMLResponse:
    catalog = ctx.builder.catalog()
    flows = [
        entry.item for entry in catalog.workflows.values() if not isinstance(entry.item, Invalid)
    ]
    repos = list(
        dict.fromkeys([*([str(catalog.repo)] if catalog.repo else []), *recent_repos(ctx.board)])
    )
    offered = {
        "workflows": [flow for flow in flows if flow.name != "checkout"],
        "agents": runners.agents(),
    }
    return page(ctx, "new.html", kind=kind, repos=repos, **offered, **columns)


@router.get("/inbox")
def inbox_page(ctx: Context, offset: Position = 0) -> HTMLResponse:
    board = ctx.board
    offset = min(
        offset, max(get_board_summary(board).questions - 1, 0) // _IN_A_COLUMN * _IN_A_COLUMN
    )
    asking = [
        (task, get_card(board, board.task(task["id"]).owner))
        for task in list_inbox(board, _IN_A_COLUMN, offset)
    ]
    ctx.notice_hand_edits([owner for _, owner in asking])
    said = {owner["id"]: latest_handoffs(board, owner["id"]) for _, owner in asking}
    return page(ctx, "inbox.html", asking=asking, said=said, offset=offset, depth=_IN_A_COLUMN)


@router.get("/profiles")
def profiles_page(ctx: Context) -> HTMLResponse:
    catalog = ctx.builder.catalog()
    return page(
        ctx,
        "profiles.html",
        profiles=profiles.outlines(ctx.board, catalog),
        skipped=catalog.skipped(),
    )


@router.get("/profiles/{name}")
def profile_page(
    ctx: Context, name: Text, search: Text | None = None, offset: Position = 0
) -> HTMLResponse:
    board, catalog = ctx.board, ctx.builder.catalog()
    notes = find_notes(board, profiles.memory_key(board, catalog, name), None, search)
    found = profiles.show(board, catalog, name)
    return page(ctx, "profile.html", profile=found, notes=notes, offset=offset, depth=_ON_A_PAGE)


@router.get("/schedules")
def schedules_page(ctx: Context) -> HTMLResponse:
    board = ctx.board
    rows = [
        (found, service.upcoming(found, board.now(), 3 * bool(found.next_at)), latest)
        for found, latest in list_schedules(board)
    ]
    return page(ctx, "schedules.html", rows=rows)


@router.get("/stats")
def stats_page(ctx: Context, days: Days = 30) -> HTMLResponse:
    return page(ctx, "stats.html", stats=get_daily_stats(ctx.board, days), ceiling=charts.ceiling)


@router.get("/hosts")
def hosts_page(ctx: Context) -> HTMLResponse:
    return page(ctx, "hosts.html", hosts=list_hosts(ctx.board))
