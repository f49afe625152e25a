"""Stores what a live run says, does and spends."""

from collections.abc import Sequence
from typing import Any

from tasuki.board import budgets
from tasuki.board.runs.late_writes import require_live_run
from tasuki.board.transaction import Transaction, writes, writes_own_rows
from tasuki.domain.folder_changes import FolderChanges
from tasuki.domain.immutable import immutable
from tasuki.domain.runs import Entry, Run, Usage
from tasuki.domain.sandbox import SandboxAccess, SandboxKind
from tasuki.host import wakeups
from tasuki.store import runs

_MAX_DENIALS = 50
MAX_REFUSALS = 50


@immutable
class Progress:
    """What has happened in a run since its worker last stored anything."""

    entries: Sequence[Entry] = ()  # These are added to the transcript.
    activity: str | None = None  # It says what the agent is doing.
    conversation: str | None = None  # A later run can resume the agent's conversation by this id.
    usage: Usage | None = None  # It is the run's total so far, not an increase.
    denied: Sequence[str] = ()  # The agent was not allowed to do these things.
    sandbox: SandboxKind | None = None
    refused: Sequence[SandboxAccess] = ()  # The sandbox kept its commands from these.


@writes
def record_progress(tx: Transaction, run_id: int, progress: Progress) -> list[int]:
    """Store a run's progress, and return the ids of the new transcript entries."""
    run = require_live_run(tx, run_id)
    columns: dict[str, Any] = {
        "activity": progress.activity or run.activity,
        "conversation": progress.conversation or run.conversation,
    }
    if progress.denied:
        distinct_denials = tuple(dict.fromkeys([*run.denied, *progress.denied]))
        columns["denied"] = distinct_denials[:_MAX_DENIALS]
    if progress.sandbox:
        columns["sandbox"] = progress.sandbox
    if progress.refused:
        distinct_refusals = tuple(dict.fromkeys([*run.refused, *progress.refused]))
        columns["refused"] = distinct_refusals[:MAX_REFUSALS]
    if progress.usage:
        columns["tokens"] = progress.usage.tokens
        columns["cost_usd"] = progress.usage.cost_usd
        columns["cost_estimated"] = progress.usage.estimated
        _charge(tx, run, progress.usage)

    runs.update(tx.db, run.id, **columns)
    tx.channels.add(wakeups.WATCHER)
    return [runs.append_entry(tx.db, run.id, tx.now, entry) for entry in progress.entries]


def _charge(tx: Transaction, run: Run, usage: Usage) -> None:
    """Count what a run has spent since its last report against every budget."""
    spent = (usage.cost_usd or 0) - (run.cost_usd or 0)
    if spent:
        runs.charge(tx.db, run.id, tx.now, spent)
    task = tx.task(run.task)
    for cap in budgets.MONEY:
        budgets.use(tx, task, cap, spent)


@writes_own_rows
def append_transcript(tx: Transaction, run_id: int, progress: Progress) -> list[int]:
    """Store progress without usage. It touches no budget, so it need not wait for other writers."""
    assert not progress.usage
    return record_progress(tx, run_id, progress)


@writes_own_rows
def cut_transcript(tx: Transaction, run_id: int, first: int, last: int, note: str) -> None:
    """Put a note in place of the entries whose ids go from `first` to `last`."""
    require_live_run(tx, run_id)
    runs.rewrite_entry(tx.db, first, note)
    runs.drop_entries(tx.db, run_id, first + 1, last)


@writes
def set_checked_tree(tx: Transaction, run_id: int, tree: str | None) -> None:
    """Record the git tree that a run's checks are running on."""
    require_live_run(tx, run_id)
    runs.update(tx.db, run_id, tree=tree)


@writes
def set_folder_changes(tx: Transaction, run_id: int, changes: FolderChanges | None) -> None:
    """Record what a run has done to the user's own folder so far."""
    require_live_run(tx, run_id)
    runs.update(tx.db, run_id, folder_changes=changes)
