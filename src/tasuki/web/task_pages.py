"""A task's drawer, and the review of its changes."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header
from starlette.responses import HTMLResponse

from tasuki.board import Board
from tasuki.board.read.cards import get_board_summary, get_card
from tasuki.board.read.graph import get_graph
from tasuki.board.read.handoffs import latest_handoffs
from tasuki.board.read.records import get_timeline, get_transcript_page
from tasuki.board.read.serializers import get_outlines, show_task
from tasuki.domain.runs import Entry, Speaker
from tasuki.services import reviews
from tasuki.web import charts, diffs, hand_edits
from tasuki.web.api.bodies import IdInPath, Position, Text
from tasuki.web.dependencies import Context
from tasuki.web.pages import Columns, page
from tasuki.workspaces.workspace import Workspace

router = APIRouter()
Tab = Literal["overview", "runs", "transcript", "graph", "edit"]
_ENTRIES, _LINKS, _RUNS, _COMMENTS = 120, 30, 60, 100


@router.get("/tasks/{id}")
def task_page(
    ctx: Context,
    columns: Columns,
    id: IdInPath,
    tab: Tab = "overview",
    run: Position = 0,
    before: Position = 0,
) -> HTMLResponse:
    board = ctx.board
    seen = get_board_summary(
        board
    ).event  # It is read before the task, so it never covers a change that is not shown.
    task = get_card(board, id) | show_task(board, id)
    ctx.notice_hand_edits([task])
    relay = sorted(
        ((part, run) for part, runs in get_timeline(board, id) for run in runs),
        key=lambda pair: pair[1].id,
    )
    context: dict[str, Any] = {
        "task": task,
        "tab": tab,
        "relay": relay[-_RUNS:],
        "earlier": len(relay[:-_RUNS]),
    }
    match tab:
        case "overview":
            related = {
                name: get_outlines(board, task[name][:_LINKS]) for name in ("after", "subtasks")
            }
            context |= related | {
                "handoffs": latest_handoffs(board, id),
                "comments": task["comments"][-_COMMENTS:],
            }
        case "transcript" if relay:
            live = [own for _, own in relay if not own.outcome]
            shown = next((own for _, own in relay if own.id == run), (live or [relay[-1][1]])[0])
            context |= _transcript(board, shown.id, before) | {"shown": shown}
        case "graph":
            found = get_graph(board, id)
            context |= {"graph": charts.graph(found["tasks"]), "cut": found["cut"]}
        case "edit":
            context |= {"config": board.task(id).config, "seen": seen}
    return page(ctx, "task.html", **context, **columns)


@router.get("/tasks/{id}/review")
def review_page(
    ctx: Context,
    id: IdInPath,
    since: Literal["start", "round"] = "start",
    file: Text | None = None,
    x_kept: Annotated[str, Header()] = "",
) -> HTMLResponse:
    """`X-Kept` is the diff that the page already shows, which is then not made again."""
    board = ctx.board
    workspace = Workspace(board, board.task(id).owner)
    last_round = reviews.last_round(workspace)
    cleaned_up = since == "round" and last_round.cleaned_up
    ends = workspace.span(last_round.tree if since == "round" else None)
    kept = "..".join(ends or ["none"])
    files = diffs.files(workspace.repo, *ends, file) if ends and x_kept != kept else []
    card = get_card(board, workspace.task.id)
    if ends:
        card = hand_edits.with_files(card, workspace, ends[1])
    context = {"files": files, "kept": kept, "since": since, "only": file}
    rounds = {"has_rounds": bool(last_round.tree), "cleaned_up": cleaned_up}
    return page(ctx, "review.html", task=card, workspace=workspace.record, **context, **rounds)


def _transcript(board: Board, run: int, before: int) -> dict[str, Any]:
    """Each entry with the results that follow it, so that a tool's call folds them away."""
    entries = get_transcript_page(board, run, before or 2**62, _ENTRIES)
    groups: list[tuple[Entry, list[Entry]]] = []
    for entry in entries:
        if (
            entry.kind in (Speaker.RESULT, Speaker.OUTPUT)
            and groups
            and groups[-1][0].kind is Speaker.TOOL
        ):
            groups[-1][1].append(entry)
        else:
            groups.append((entry, []))
    return {
        "groups": groups,
        "before": before,
        "first": entries[0].id if len(entries) == _ENTRIES else None,
    }
