"""Many tasks in one transaction, with dependencies by key."""

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from tasuki.board import moves
from tasuki.board.connection import Transaction
from tasuki.board.steps import add_plan
from tasuki.board.tasks import existing
from tasuki.domain.errors import Cycle, Invalid, TasukiError
from tasuki.store import links, tasks
from tasuki.workflows.plans import Plan


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    plan: Plan
    after: tuple[str, ...] = ()


@dataclass(frozen=True)
class Added:
    tasks: list[int]  # one for each row
    new: int


def add_batch(tx: Transaction, rows: Sequence[Row], *, fleet: bool = False) -> Added:
    """A row whose key is already on the board changes nothing. `after` names a key in the batch or on the board."""
    tx.limits.check("batch", "batch", len(rows), "tasks")
    first_new = tasks.next_id(tx.db)
    ids: list[int] = []
    keyed: dict[str, dict[str | None, int]] = {}
    for row in rows:
        draft = row.plan.draft
        if draft.key and draft.tenant in keyed.get(draft.key, ()):
            raise Invalid(f"Line {row.line}: an earlier line has the key {draft.key!r} too.")
        try:
            # Held until its links are there, since they may name later rows.
            ids.append(add_plan(tx, row.plan.changed(fleet=first_new) if fleet else row.plan, held=bool(row.after)))
        except TasukiError as error:
            raise Invalid(f"Line {row.line}: {error}") from None
        if draft.key:
            keyed.setdefault(draft.key, {})[draft.tenant] = ids[-1]

    graph = {
        task: [_named(tx, key, row, keyed.get(key, {})) for key in row.after]
        for task, row in zip(ids, rows, strict=True)
        if row.after and task >= first_new
    }
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        names = {task: f"{row.plan.draft.key} (line {row.line})" for task, row in zip(ids, rows, strict=True)}
        raise Cycle(names[task] for task in reversed(error.args[1])) from None
    for task, dependencies in graph.items():
        for entrance in moves.entrances(tx, tx.task(task)):
            for dependency in dependencies:
                links.insert(tx.db, entrance.id, dependency)
        moves.release(tx, tx.task(task))
    return Added(ids, sum(task >= first_new for task in ids))


def _named(tx: Transaction, key: str, row: Row, by_tenant: dict[str | None, int]) -> int:
    if found := by_tenant.get(row.plan.draft.tenant) or existing(tx, key, row.plan.draft.tenant):
        return found
    if len(by_tenant) == 1:
        return next(iter(by_tenant.values()))
    problem = "is the key of tasks of several other tenants" if by_tenant else "is not the key of any task"
    raise Invalid(f"Line {row.line}: after names {key!r}, which {problem}.")
