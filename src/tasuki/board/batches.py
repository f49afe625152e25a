"""Many tasks in one transaction, with dependencies by key."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from tasuki.board import arrivals, moves
from tasuki.board.arrivals import Past
from tasuki.board.connection import Transaction
from tasuki.board.steps import add_plan
from tasuki.board.tasks import existing
from tasuki.domain.errors import Cycle, Invalid, StorageError, TasukiError
from tasuki.store import links, tasks
from tasuki.workflows.plans import Plan


@dataclass(frozen=True, slots=True)
class Row:
    line: int | str  # or whatever else tells a person which one it is
    plan: Plan
    after: tuple[str, ...] = ()
    label: str | None = None  # a name for `after` that holds only within the batch
    past: Past | None = None

    @property
    def place(self) -> str:
        return f"Line {self.line}" if isinstance(self.line, int) else self.line


@dataclass(frozen=True)
class Added:
    tasks: list[int]  # one for each row
    new: int
    comments: int = 0  # on tasks that were there before


def add_batch(
    tx: Transaction,
    rows: Sequence[Row],
    *,
    fleet: bool = False,
    dry_run: bool = False,
    track: Callable[[Sequence[Row]], Iterable[Row]] = iter,
) -> Added:
    """A row whose key is already on the board brings only its new comments. `after` names a key here or there."""
    tx.limits.check("batch", "batch", len(rows), "tasks")
    with tx.attempt(keep=not dry_run):
        first_new = tasks.next_id(tx.db)
        ids: list[int] = []
        keyed: dict[str, dict[str | None, int]] = {}
        comments = 0
        for row in track(rows):
            draft = row.plan.draft
            if draft.key and draft.tenant in keyed.get(draft.key, ()):
                raise Invalid(f"{row.place}: an earlier line has the key {draft.key!r} too.")
            try:
                # Held until its links are there, since they may name later rows.
                plan = row.plan.changed(fleet=first_new) if fleet else row.plan
                ids.append(add_plan(tx, plan, held=bool(row.after or row.past)))
                if row.past and ids[-1] >= first_new:
                    arrivals.add_history(tx, ids[-1], row.past)
                comments += arrivals.add_comments(tx, ids[-1], row.past) * (ids[-1] < first_new) if row.past else 0
            except StorageError:
                raise
            except TasukiError as error:
                raise Invalid(f"{row.place}: {error}") from None
            if draft.key:
                keyed.setdefault(draft.key, {})[draft.tenant] = ids[-1]
        _link(tx, [(task, row) for task, row in zip(ids, rows, strict=True)], keyed, first_new)
    return Added(ids, sum(task >= first_new for task in ids), comments)


def _link(
    tx: Transaction, added: list[tuple[int, Row]], keyed: dict[str, dict[str | None, int]], first_new: int
) -> None:
    labels = {row.label: task for task, row in added if row.label}
    held = [(task, row) for task, row in added if (row.after or row.past) and task >= first_new]
    graph = {
        task: [labels.get(key) or _named(tx, key, row, keyed.get(key, {})) for key in row.after] for task, row in held
    }
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        names = {task: f"{row.plan.draft.key or row.label} ({row.place.lower()})" for task, row in held}
        raise Cycle(names[task] for task in reversed(error.args[1])) from None
    for task, row in held:
        for entrance in moves.entrances(tx, tx.task(task)) if graph[task] else ():
            for dependency in graph[task]:
                links.insert(tx.db, entrance.id, dependency)
        arrivals.resume(tx, task, row.past)


def _named(tx: Transaction, key: str, row: Row, by_tenant: dict[str | None, int]) -> int:
    if found := by_tenant.get(row.plan.draft.tenant) or existing(tx, key, row.plan.draft.tenant):
        return found
    if len(by_tenant) == 1:
        return next(iter(by_tenant.values()))
    problem = "is the key of tasks of several other tenants" if by_tenant else "is not the key of any task"
    raise Invalid(f"{row.place}: after names {key!r}, which {problem}.")
