"""Tasks at a glance, and the columns and lanes that they stand in."""

from collections import Counter
from dataclasses import replace

from tasuki.board.read.serializers import Document, outlines_of
from tasuki.board.read.waiting import needs_dispatcher
from tasuki.board.transaction import Transaction, reads
from tasuki.domain.immutable import immutable
from tasuki.domain.runs import Run
from tasuki.domain.states import Outcome, Status
from tasuki.domain.tasks import Hold, Task
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.store import history, listings, questions, runs
from tasuki.store.listings import Filter, Grouping

MOST_LANES = 12
_VERDICTS = {
    Outcome.COMPLETED: "passed",
    Outcome.CHECK_FAILED: "failed",
    Outcome.SKIPPED: "skipped",
}


@immutable
class Column:
    status: Status
    count: int
    cards: list[Document]


@immutable
class Lane:
    name: str | None  # None if it is the whole board
    columns: list[Column]


@immutable
class BoardSummary:
    event: int  # the latest
    questions: int
    unattended: bool  # work waits for a dispatcher, and none runs


@reads
def get_board_summary(tx: Transaction) -> BoardSummary:
    return BoardSummary(
        history.last_event(tx.db), questions.count_open(tx.db), needs_dispatcher(tx)
    )


@reads
def get_card(tx: Transaction, task_id: int) -> Document:
    return _cards(tx, [tx.task(task_id)])[0]


@reads
def list_lanes(
    tx: Transaction, wanted: Filter, by: Grouping | None, depth: int, offset: int = 0
) -> tuple[list[Lane], int]:
    """The busiest lanes, with `depth` cards in each column; and how many lanes are left out."""
    if not by:
        return [Lane(None, _columns(tx, wanted, listings.count(tx.db, wanted), depth, offset))], 0
    counts: dict[str, Counter[str]] = {}
    for (name, status), amount in listings.count_by(tx.db, wanted, by).items():
        counts.setdefault(name, Counter())[status] = amount
    busiest = sorted(counts, key=lambda name: (counts[name]["done"] - counts[name].total(), name))[
        :MOST_LANES
    ]
    found = [
        Lane(name, _columns(tx, replace(wanted, **{str(by): name}), counts[name], depth, 0))  # type: ignore[arg-type]
        for name in sorted(
            busiest, key=lambda name: (counts[name].keys() <= {"done", "cancelled"}, not name, name)
        )
    ]
    return found, len(counts) - len(found)


def _columns(
    tx: Transaction, wanted: Filter, counts: dict[str, int], depth: int, offset: int
) -> list[Column]:
    def cards(status: Status) -> list[Document]:
        return _cards(tx, listings.find(tx.db, replace(wanted, statuses=(status,)), depth, offset))

    states = [status for status in Status if status in (wanted.statuses or list(Status))]
    return [
        Column(status, counts.get(status, 0), cards(status) if counts.get(status) else [])
        for status in states
    ]


def _cards(tx: Transaction, found: list[Task]) -> list[Document]:
    return [
        outline | _facts(tx, task)
        for task, outline in zip(found, outlines_of(tx, found), strict=True)
    ]


def _facts(tx: Transaction, task: Task) -> Document:
    steps = list(tx.steps(task.id).values()) if task.workflow else []
    latest = [(part, runs.latest(tx.db, part.id)) for part in steps or [task]]
    live = [run for _, run in latest if run and not run.outcome]
    cost, estimated = runs.spent_beneath(tx.db, task.id)
    workspace = tx.workspace(task.workspace)
    unlanded = workspace.saved != workspace.base and workspace.saved != workspace.landed
    return {
        "workflow": tx.workflow(task).name if task.workflow else None,
        "strip": [
            {"id": step.id, "step": step.step, "status": step.status, "held": bool(step.hold)}
            for step in steps
        ],
        "live": [{"profile": run.profile, "activity": run.activity} for run in live],
        "verdicts": [found for part, run in latest if (found := _verdict(part, run))],
        "tree": workspace.tree,
        "added": 0 if task.step else workspace.added,
        "removed": 0 if task.step else workspace.removed,
        "cost_usd": cost,
        "cost_estimated": estimated,
        "parked": task.hold is Hold.IMPORTED,
        "by_hand": not (task.runner or task.workflow),
        "landable": workspace.kind is WorkspaceKind.WORKTREE
        and unlanded
        and not (task.config.landing or task.step),
    }


def _verdict(part: Task, run: Run | None) -> Document | None:
    """A pass that rework has made out of date is none. A verdict holds only for the files of its `tree`."""
    if not (run and run.outcome in _VERDICTS and (part.config.suite or part.config.checks)):
        return None
    current = part.status is Status.DONE or (
        run.outcome is Outcome.CHECK_FAILED and part.status is Status.BLOCKED
    )
    return (
        {"name": part.config.suite or "check", "result": _VERDICTS[run.outcome], "tree": run.tree}
        if current
        else None
    )
