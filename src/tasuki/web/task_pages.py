"""A task's drawer, and the review of its changes."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header
from starlette.responses import HTMLResponse

from tasuki.board import Board
from tasuki.desk import reviews
from tasuki.domain.runs import Entry, Speaker
from tasuki.tools.workplace import Workplace
from tasuki.web import diffs, hand_edits, pictures
from tasuki.web.api.bodies import IdInPath, Position, Text
from tasuki.web.pages import Columns, page
from tasuki.web.visits import Here

router = APIRouter()
Tab = Literal["overview", "runs", "transcript", "graph", "edit"]
_ENTRIES, _LINKS, _RUNS, _COMMENTS = 120, 30, 60, 100


@router.get("/tasks/{id}")
def task_page(
    visit: Here, columns: Columns, id: IdInPath, tab: Tab = "overview", run: Position = 0, before: Position = 0
) -> HTMLResponse:
    board = visit.board
    seen = board.pulse().event  # It is read before the task, so it never covers a change that is not shown.
    task = board.card(id) | board.show(id)
    visit.notice_hand_edits([task])
    relay = sorted(((part, run) for part, runs in board.timeline(id) for run in runs), key=lambda pair: pair[1].id)
    context: dict[str, Any] = {"task": task, "tab": tab, "relay": relay[-_RUNS:], "earlier": len(relay[:-_RUNS])}
    match tab:
        case "overview":
            related = {name: board.outlines(task[name][:_LINKS]) for name in ("after", "subtasks")}
            context |= related | {"handoffs": board.latest_handoffs(id), "comments": task["comments"][-_COMMENTS:]}
        case "transcript" if relay:
            live = [own for _, own in relay if not own.outcome]
            shown = next((own for _, own in relay if own.id == run), (live or [relay[-1][1]])[0])
            context |= _transcript(board, shown.id, before) | {"shown": shown}
        case "graph":
            found = board.graph(id)
            context |= {"graph": pictures.graph(found["tasks"]), "cut": found["cut"]}
        case "edit":
            context |= {"orders": board.task(id).orders, "seen": seen}
    return page(visit, "task.html", **context, **columns)


@router.get("/tasks/{id}/review")
def review_page(
    visit: Here,
    id: IdInPath,
    since: Literal["start", "round"] = "start",
    file: Text | None = None,
    x_kept: Annotated[str, Header()] = "",
) -> HTMLResponse:
    """`X-Kept` is the diff that the page already shows, which is then not made again."""
    board = visit.board
    workplace = Workplace(board, board.task(id).owner)
    last_round = reviews.last_round(workplace)
    cleaned_up = since == "round" and last_round.cleaned_up
    ends = workplace.span(last_round.tree if since == "round" else None)
    kept = "..".join(ends or ["none"])
    files = diffs.files(workplace.repo, *ends, file) if ends and x_kept != kept else []
    card = board.card(workplace.task.id)
    if ends:
        card = hand_edits.with_files(card, workplace, ends[1])
    context = {"files": files, "kept": kept, "since": since, "only": file}
    rounds = {"has_rounds": bool(last_round.tree), "cleaned_up": cleaned_up}
    return page(visit, "review.html", task=card, workspace=workplace.record, **context, **rounds)


def _transcript(board: Board, run: int, before: int) -> dict[str, Any]:
    """Each entry with the results that follow it, so that a tool's call folds them away."""
    entries = board.transcript_page(run, before or 2**62, _ENTRIES)
    groups: list[tuple[Entry, list[Entry]]] = []
    for entry in entries:
        if entry.kind in (Speaker.RESULT, Speaker.OUTPUT) and groups and groups[-1][0].kind is Speaker.TOOL:
            groups[-1][1].append(entry)
        else:
            groups.append((entry, []))
    return {"groups": groups, "before": before, "first": entries[0].id if len(entries) == _ENTRIES else None}
