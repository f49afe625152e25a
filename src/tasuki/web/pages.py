"""The routes of the board, the inbox, and the pages about profiles, schedules, spend and hosts."""

from itertools import combinations
from typing import Literal

from fastapi import APIRouter
from starlette.responses import HTMLResponse

from tasuki.board.hosts import list_hosts
from tasuki.board.read.cards import get_board_summary, get_card
from tasuki.board.read.handoffs import latest_handoffs
from tasuki.board.read.serializers import list_inbox
from tasuki.board.read.stats import get_daily_stats
from tasuki.board.read.workspaces import recent_repos
from tasuki.config import models
from tasuki.config.catalog import Catalog
from tasuki.domain.best_of import FEWEST_CANDIDATES, MOST_CANDIDATES
from tasuki.domain.errors import Invalid
from tasuki.schedules import service
from tasuki.schedules.transactions import list_schedules
from tasuki.services import grants, profiles
from tasuki.services.checkout_steps import CHECKOUT_WORKFLOW
from tasuki.services.notes import ProfileNotes
from tasuki.web import charts
from tasuki.web.api.boards import Days
from tasuki.web.api.bodies import Position, Text
from tasuki.web.columns import Columns
from tasuki.web.dependencies import Context
from tasuki.web.frame import render_page
from tasuki.workflows.definition import Workflow

router = APIRouter()

_QUESTIONS_ON_PAGE = 20
_NOTES_ON_PAGE = 60
_UPCOMING_SLOTS = 3


@router.get("/")
def board_page(ctx: Context, columns: Columns) -> HTMLResponse:
    return render_page(ctx, "board.html", **columns)


@router.get("/new")
def new_page(
    ctx: Context, columns: Columns, kind: Literal["workflow", "task"] = "workflow"
) -> HTMLResponse:
    """Show the form for a new goal or task, in a drawer over the board."""
    catalog = ctx.builder.catalog()
    repos = recent_repos(ctx.board)
    if catalog.repo:
        repos = [str(catalog.repo), *repos]
    agents = models.usable_agents(ctx.board.folder.home)

    return render_page(
        ctx,
        "new.html",
        kind=kind,
        repos=list(dict.fromkeys(repos)),
        workflows=_workflows_for_goals(catalog),
        agents=agents,
        agent_groups=_groups_of(agents),
        candidate_range=(FEWEST_CANDIDATES, MOST_CANDIDATES),
        **columns,
    )


@router.get("/inbox")
def inbox_page(ctx: Context, offset: Position = 0) -> HTMLResponse:
    """Show each open question with the card and the results of the work that it is about."""
    board = ctx.board

    # Answering the questions on the last page must not leave the person on an empty one.
    last_index = max(get_board_summary(board).questions - 1, 0)
    offset = min(offset, last_index - last_index % _QUESTIONS_ON_PAGE)

    tasks = list_inbox(board, _QUESTIONS_ON_PAGE, offset)
    owners = [get_card(board, board.task(task["id"]).owner) for task in tasks]
    ctx.apply_hand_edits(owners)
    return render_page(
        ctx,
        "inbox.html",
        tasks_and_owners=list(zip(tasks, owners, strict=True)),
        handoffs={owner["id"]: latest_handoffs(board, owner["id"]) for owner in owners},
        offset=offset,
        page_size=_QUESTIONS_ON_PAGE,
    )


@router.get("/profiles")
def profiles_page(ctx: Context) -> HTMLResponse:
    catalog = ctx.builder.catalog()
    outlines = profiles.outlines(ctx.board, catalog)
    return render_page(
        ctx,
        "profiles.html",
        profiles=outlines,
        skipped=catalog.skipped(),
        grants=grants.of_sandbox(ctx.board),
    )


@router.get("/profiles/{name}")
def profile_page(
    ctx: Context, name: Text, search: Text | None = None, offset: Position = 0
) -> HTMLResponse:
    notes = ProfileNotes(ctx.board, ctx.builder, name).find(search, repo=None)
    return render_page(
        ctx,
        "profile.html",
        profile=profiles.show(ctx.board, ctx.builder.catalog(), name),
        notes=notes,
        repos=recent_repos(ctx.board),
        offset=offset,
        page_size=_NOTES_ON_PAGE,
    )


@router.get("/schedules")
def schedules_page(ctx: Context) -> HTMLResponse:
    rows = []
    for schedule, latest in list_schedules(ctx.board):
        slots = []
        if schedule.next_at:  # A paused schedule has no next time.
            slots = service.upcoming(schedule, ctx.board.now(), _UPCOMING_SLOTS)
        rows.append((schedule, slots, latest))
    return render_page(ctx, "schedules.html", rows=rows)


@router.get("/stats")
def stats_page(ctx: Context, days: Days = 30) -> HTMLResponse:
    stats = get_daily_stats(ctx.board, days)
    return render_page(ctx, "stats.html", stats=stats, axis_maximum=charts.axis_maximum)


@router.get("/hosts")
def hosts_page(ctx: Context) -> HTMLResponse:
    return render_page(ctx, "hosts.html", hosts=list_hosts(ctx.board))


def _groups_of(agents: list[str]) -> list[tuple[str, ...]]:
    """List the ways in which several agents can share a goal's candidates."""
    sizes = range(FEWEST_CANDIDATES, len(agents) + 1)
    return [group for size in sizes for group in combinations(agents, size)]


def _workflows_for_goals(catalog: Catalog) -> list[Workflow]:
    workflows = []
    for entry in catalog.workflows.values():
        if not isinstance(entry.item, Invalid) and entry.item.name != CHECKOUT_WORKFLOW:
            workflows.append(entry.item)
    return workflows
