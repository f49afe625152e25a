"""Brings a card's checks and line counts up to date with files that were edited by hand since the last save."""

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
_LONGEST_WAIT = 0.3  # seconds that a page waits for git
_REUSED_FOR = 30  # seconds


def with_files(card: Card, workspace: Workspace, files: str) -> Card:
    """Return the card as it is for these files, which are a git tree or a commit."""
    return card | _figures(workspace, files, step=bool(card["step"]))


def _figures(workspace: Workspace, files: str, *, step: bool) -> Card:
    figures: Card = {"tree": workspace.repo.tree_of(files)}
    if workspace.record.base and not step:
        figures["added"], figures["removed"] = snapshots.lines_changed(
            workspace.repo, workspace.record.base, files
        )
    return figures


@immutable
class _Measurement:
    saved_tree: str | None  # A later save makes the measurement useless.
    figures: Card
    taken_at: float


class HandEdits:
    """Asks git about one workspace at a time, in the background, so that a full board is not slow."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._pending: dict[tuple[str, int], Future[None]] = {}
        self._measured: dict[tuple[str, int], _Measurement] = {}

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def update(self, board: Board, cards: list[Card], *, reuse: bool) -> None:
        """Correct the cards in place. If git is slow, the page is told to refresh once the result is there.

        With `reuse`, a recent measurement is good enough.
        """
        cards = [card for card in cards if _can_be_edited(card)]
        due = [card for card in cards if not reuse or self._is_due(board, card)]
        wait([self._start(board, card) for card in due], _LONGEST_WAIT)
        for card in cards:
            known = self._known(board, card)
            if known:
                card.update(known.figures)

    def _known(self, board: Board, card: Card) -> _Measurement | None:
        known = self._measured.get((board.uid, card["id"]))
        return known if known and known.saved_tree == card["tree"] else None

    def _is_due(self, board: Board, card: Card) -> bool:
        known = self._known(board, card)
        return not known or time.monotonic() - known.taken_at > _REUSED_FOR

    def _start(self, board: Board, card: Card) -> Future[None]:
        key = (board.uid, card["id"])
        if key not in self._pending or self._pending[key].done():
            self._pending[key] = self._thread.submit(self._measure, board, dict(card))
        return self._pending[key]

    def _measure(self, board: Board, card: Card) -> None:
        figures: Card = {}
        try:
            workspace = Workspace(board, card["id"])
            if workspace.in_git:
                figures = _figures(workspace, workspace.files(), step=bool(card["step"]))
        except (TasukiError, OSError):
            pass  # The folder is being removed or is damaged. The saved files are then all that there is.
        known = self._known(board, card)
        shown = card | known.figures if known else card
        self._measured[board.uid, card["id"]] = _Measurement(
            card["tree"], figures, time.monotonic()
        )
        if card | figures != shown:
            wakeups.notify(board.folder.wakeups, {wakeups.WATCHER})


def _can_be_edited(card: Card) -> bool:
    """After a task has ended in the user's own checkout, later edits there are not its work."""
    workspace = card["workspace"]
    left_behind = workspace["kind"] is WorkspaceKind.DIR and card["ended_at"]
    has_run = card["tree"] or card["verdicts"] or card["added"] or card["removed"]
    return bool(workspace["repo"] and has_run and not left_behind and not card["live"])
