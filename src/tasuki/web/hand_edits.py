"""Corrects a card's checks and line counts for files that were edited by hand after a save."""

import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from tasuki.board import Board
from tasuki.domain.errors import TasukiError
from tasuki.domain.immutable import immutable
from tasuki.domain.workspaces import WorkspaceKind
from tasuki.git import snapshots
from tasuki.host import wakeups
from tasuki.workspaces.workspace import Workspace

Card = dict[str, Any]
_CardKey = tuple[str, int]  # It is the board's uid and the task's id.

_MAX_WAIT_SECONDS = 0.3  # A page waits this long for git.
_REUSE_SECONDS = 30


@immutable
class _Measurement:
    """What git said about the files in a workspace."""

    saved_tree: str | None  # A later save makes the measurement useless.
    figures: Card  # These replace the card's own values.
    taken_at: float


class HandEdits:
    """Measures one workspace at a time, in the background, so that a full board is not slow."""

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(max_workers=1)
        self._pending: dict[_CardKey, Future[None]] = {}
        self._measurements: dict[_CardKey, _Measurement] = {}

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)

    def update(self, board: Board, cards: list[Card], *, reuse: bool) -> None:
        """Correct the cards in place. With `reuse`, a recent measurement is good enough.

        If git is slow, the page is told to refresh when the result is there.
        """
        editable = [card for card in cards if _may_have_hand_edits(card)]
        due = [card for card in editable if not (reuse and self._has_recent(board, card))]
        wait([self._start_measuring(board, card) for card in due], _MAX_WAIT_SECONDS)

        for card in editable:
            measurement = self._usable_measurement(board, card)
            if measurement:
                card.update(measurement.figures)

    def _usable_measurement(self, board: Board, card: Card) -> _Measurement | None:
        measurement = self._measurements.get(_key(board, card))
        if measurement and measurement.saved_tree == card["tree"]:
            return measurement
        return None

    def _has_recent(self, board: Board, card: Card) -> bool:
        measurement = self._usable_measurement(board, card)
        if not measurement:
            return False
        return time.monotonic() - measurement.taken_at <= _REUSE_SECONDS

    def _start_measuring(self, board: Board, card: Card) -> Future[None]:
        key = _key(board, card)
        if key not in self._pending or self._pending[key].done():
            self._pending[key] = self._executor.submit(self._measure, board, dict(card))
        return self._pending[key]

    def _measure(self, board: Board, card: Card) -> None:
        """Store a measurement, and wake the pages if it changes what they show."""
        figures = _current_figures(board, card)

        shown = card
        previous = self._usable_measurement(board, card)
        if previous:
            shown = card | previous.figures

        measurement = _Measurement(card["tree"], figures, time.monotonic())
        self._measurements[_key(board, card)] = measurement
        if card | figures != shown:
            wakeups.notify(board.folder.wakeups, {wakeups.WATCHER})


def with_files(card: Card, workspace: Workspace, files: str) -> Card:
    """Return the card as it is for these files, which are a git tree or a commit."""
    return card | _figures(card, workspace, files)


def _key(board: Board, card: Card) -> _CardKey:
    return board.uid, card["id"]


def _current_figures(board: Board, card: Card) -> Card:
    try:
        workspace = Workspace(board, card["id"])
        if workspace.in_git:
            return _figures(card, workspace, workspace.current_tree())
    except (TasukiError, OSError):
        pass  # The folder is being removed or is damaged, so there are only the saved files.
    return {}


def _figures(card: Card, workspace: Workspace, files: str) -> Card:
    figures: Card = {"tree": workspace.repo.tree_of(files)}
    # The changed lines are those of a whole workflow, so the card of a step shows none.
    if workspace.record.base and not card["step"]:
        added, removed = snapshots.lines_changed(workspace.repo, workspace.record.base, files)
        figures |= {"added": added, "removed": removed}
    return figures


def _may_have_hand_edits(card: Card) -> bool:
    workspace = card["workspace"]
    if not workspace["repo"] or card["live"]:
        return False
    # After a task has ended in the user's own checkout, later edits there are not its work.
    if workspace["kind"] is WorkspaceKind.DIR and card["ended_at"]:
        return False
    return bool(card["tree"] or card["verdicts"] or card["added"] or card["removed"])
