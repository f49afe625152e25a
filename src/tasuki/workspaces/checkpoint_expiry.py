"""Decides which checkpoints of ended runs are dropped, so that their storage stays bounded.

A checkpoint is kept for 30 days. A folder keeps at most 1,000, whose copies together are within
`limits.checkpoint`. Past that the oldest go, and first those of runs that removed nothing. The
newest one always stays.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from tasuki.board import Board
from tasuki.board.read.records import runs_of_family
from tasuki.domain.immutable import immutable
from tasuki.workspaces import checkpoints
from tasuki.workspaces.checkpoint_store import LOST, UNTRACKED, WHOLE, CheckpointStore, Losses

KEPT_DAYS = 30
MOST_KEPT = 1000
_KEPT_MS = KEPT_DAYS * 24 * 3600 * 1000


@immutable
class Dropped:
    """A checkpoint that clean-up has dropped."""

    run: int
    folder: Path
    removed: list[str]  # The run removed these, and they can no longer be restored.


def make_room(board: Board, store: CheckpointStore) -> list[Losses]:
    """Return the checkpoints that the rule drops. The store must be locked."""
    every = [store.read_losses(run_id) for run_id in store.runs_with(LOST)]
    expired = [losses for losses in every if losses.at < board.now() - _KEPT_MS]
    kept = [losses for losses in every if losses.at >= board.now() - _KEPT_MS]

    sizes = {losses.run: _sizes_of_copies(losses) for losses in kept}
    users: Counter[tuple[str, int]] = Counter()
    for copies in sizes.values():
        users.update(copies)
    total = sum(size for _, size in users)

    crowded_out: list[Losses] = []
    for losses in sorted(kept[:-1], key=lambda losses: (bool(losses.removed), losses.run)):
        if total <= board.limits.checkpoint and len(kept) - len(crowded_out) <= MOST_KEPT:
            break
        if checkpoints.is_open(store, losses.run):
            continue
        crowded_out.append(losses)
        users.subtract(sizes[losses.run])
        total -= sum(size for content, size in sizes[losses.run] if not users[content, size])
    return expired + crowded_out


def drop(store: CheckpointStore, dropped: Collection[Losses]) -> None:
    for losses in dropped:
        store.file_of(losses.run, LOST).unlink(missing_ok=True)


def clean_up(board: Board, discard: Collection[int], *, dry_run: bool) -> Iterator[Dropped]:
    """Apply the rule to every folder, and also drop the checkpoints of the tasks in `discard`."""
    discarded_runs = {run.id for task_id in discard for _, run in runs_of_family(board, task_id)}
    discarded_folders = {Path(board.workspace(task_id).path).resolve() for task_id in discard}
    for store in CheckpointStore.all_of(board.folder):
        with store.locked():
            if not dry_run:
                checkpoints.close_abandoned(board, store)
            dropped = {losses.run: losses for losses in make_room(board, store)}
            for run_id in discarded_runs.intersection(store.runs_with(LOST)):
                dropped[run_id] = store.read_losses(run_id)
            if not dry_run:
                drop(store, dropped.values())
                _drop_copies(board, store, is_discarded=store.folder in discarded_folders)
        for run_id, losses in sorted(dropped.items()):
            yield Dropped(run_id, store.folder, checkpoints.outermost(losses.removed))


def _drop_copies(board: Board, store: CheckpointStore, *, is_discarded: bool) -> None:
    """Drop what is no longer needed. The copy of the whole folder only speeds up the next run."""
    if store.latest.exists():
        is_old = store.latest.stat().st_mtime * 1000 < board.now() - _KEPT_MS
        if is_old or is_discarded:
            store.latest.unlink()
    if store.latest.exists() or store.runs_with(LOST, WHOLE, UNTRACKED):
        store.drop_unused_copies()
    else:
        store.delete()


def _sizes_of_copies(losses: Losses) -> set[tuple[str, int]]:
    return {(entry.content, entry.size) for entry in losses.entries.values() if entry.has_copy}
