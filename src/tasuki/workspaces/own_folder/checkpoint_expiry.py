"""Decides which checkpoints of ended runs are dropped, so that their storage stays bounded.

A checkpoint is kept for 30 days. A folder keeps at most 1,000, whose copies together are within
`limits.checkpoint`. Past that the overwritten files go, the oldest first, and only then the removed
ones. The newest checkpoint always stays whole.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from tasuki.board import Board
from tasuki.board.read.records import runs_of_family
from tasuki.domain.immutable import immutable
from tasuki.workspaces.own_folder import checkpoints
from tasuki.workspaces.own_folder.checkpoint_store import (
    LOST,
    UNTRACKED,
    WHOLE,
    CheckpointStore,
    Listing,
    Losses,
)

KEPT_DAYS = 30
MOST_KEPT = 1000
_KEPT_MS = KEPT_DAYS * 24 * 3600 * 1000


@immutable
class Dropped:
    """A checkpoint that clean-up has dropped."""

    run: int
    folder: Path
    removed: list[str]  # The run removed these, and they can no longer be restored.


def find_expired(board: Board, store: CheckpointStore) -> list[Losses]:
    """Return the checkpoints, or their parts, that the rule drops. The store must be locked."""
    every = [store.read_losses(run_id) for run_id in store.runs_with(LOST)]
    expired = [losses for losses in every if losses.at < board.now() - _KEPT_MS]
    kept = [losses for losses in every if losses.at >= board.now() - _KEPT_MS]

    older = [losses for losses in kept[:-1] if not checkpoints.is_open(store, losses.run)]
    parts = [replace(losses, removed={}) for losses in older if losses.overwritten]
    parts += [replace(losses, overwritten={}) for losses in older if losses.removed]

    usage = _Usage(kept)
    for part in parts:
        if usage.size <= board.limits.checkpoint and usage.checkpoints <= MOST_KEPT:
            break
        usage.release(part)
        expired.append(part)
    return expired


class _Usage:
    """Counts what some checkpoints need. They share the copy of a file that they both hold."""

    def __init__(self, kept: Collection[Losses]) -> None:
        self._entries_of_run = Counter({losses.run: len(losses.entries) for losses in kept})
        self._users = Counter(copy for losses in kept for copy in _copies_in(losses))
        self.checkpoints = len(kept)
        self.size = sum(size for _, size in self._users)

    def release(self, part: Losses) -> None:
        self._entries_of_run[part.run] -= len(part.entries)
        if not self._entries_of_run[part.run]:
            self.checkpoints -= 1
        for content, size in _copies_in(part):
            self._users[content, size] -= 1
            if not self._users[content, size]:
                self.size -= size


def drop(store: CheckpointStore, parts: Collection[Losses]) -> None:
    """Take these parts out of their checkpoints."""
    for part in parts:
        if not store.file_of(part.run, LOST).exists():
            continue
        rest = store.read_losses(part.run)
        if part.removed:
            rest = replace(rest, removed={})
        if part.overwritten:
            rest = replace(rest, overwritten={})
        store.write_losses(rest)


def clean_up(board: Board, discard: Collection[int], *, dry_run: bool) -> Iterator[Dropped]:
    """Apply the rule to every folder, and also drop the checkpoints of the tasks in `discard`."""
    discarded_runs = {run.id for task_id in discard for _, run in runs_of_family(board, task_id)}
    discarded_folders = {Path(board.workspace(task_id).path).resolve() for task_id in discard}
    for store in CheckpointStore.all_of(board.folder):
        with store.locked():
            if not dry_run:
                checkpoints.close_abandoned(board, store)
            parts = find_expired(board, store)
            for run_id in discarded_runs.intersection(store.runs_with(LOST)):
                parts.append(store.read_losses(run_id))
            if not dry_run:
                drop(store, parts)
                _drop_copies(board, store, is_discarded=store.folder in discarded_folders)

        removed: dict[int, Listing] = {}
        for part in parts:
            removed.setdefault(part.run, {}).update(part.removed)
        for run_id, listing in sorted(removed.items()):
            yield Dropped(run_id, store.folder, checkpoints.outermost(listing))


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


def _copies_in(losses: Losses) -> list[tuple[str, int]]:
    return [(entry.content, entry.size) for entry in losses.entries.values() if entry.has_copy]
