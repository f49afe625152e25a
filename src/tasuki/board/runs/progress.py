"""Stores what a live run says, does and spends."""

from collections.abc import Sequence
from typing import Any

from tasuki.board import budgets
from tasuki.board.runs.late_writes import require_live_run
from tasuki.board.transaction import Transaction, writes, writes_own_rows
from tasuki.domain.immutable import immutable
from tasuki.domain.runs import Entry, Usage
from tasuki.host import wakeups
from tasuki.store import runs

_MOST_DENIALS = 50


@immutable
class Progress:
    """What a worker has to store since it last did."""

    entries: Sequence[Entry] = ()
    activity: str | None = None
    conversation: str | None = None
    usage: Usage | None = None  # the run's total so far
    denied: Sequence[str] = ()


@writes
def record_progress(tx: Transaction, run_id: int, progress: Progress) -> list[int]:
    """Return the ids of the new entries."""
    run = require_live_run(tx, run_id)
    values: dict[str, Any] = {"activity": progress.activity or run.activity}
    values["conversation"] = progress.conversation or run.conversation
    if progress.denied:
        values["denied"] = tuple(dict.fromkeys([*run.denied, *progress.denied]))[:_MOST_DENIALS]
    if usage := progress.usage:
        values |= {
            "tokens": usage.tokens,
            "cost_usd": usage.cost_usd,
            "cost_estimated": usage.estimated,
        }
        spent = (usage.cost_usd or 0) - (run.cost_usd or 0)
        if spent:
            runs.charge(tx.db, run.id, tx.now, spent)
        for cap in budgets.MONEY:
            budgets.use(tx, tx.task(run.task), cap, spent)
    runs.update(tx.db, run.id, **values)
    tx.channels.add(wakeups.WATCHER)
    return [runs.append(tx.db, run.id, tx.now, entry) for entry in progress.entries]


@writes_own_rows
def append_transcript(tx: Transaction, run_id: int, progress: Progress) -> list[int]:
    """Record progress that has no usage. It touches no budget, so it need not wait for other writers."""
    assert not progress.usage
    return record_progress(tx, run_id, progress)


@writes_own_rows
def cut_transcript(tx: Transaction, run_id: int, first: int, last: int, note: str) -> None:
    """Put a note in place of the entries from `first` to `last`."""
    require_live_run(tx, run_id)
    runs.rewrite_entry(tx.db, first, note)
    runs.drop_entries(tx.db, run_id, first + 1, last)


@writes
def set_checked_tree(tx: Transaction, run_id: int, tree: str | None) -> None:
    runs.update(tx.db, require_live_run(tx, run_id).id, tree=tree)
