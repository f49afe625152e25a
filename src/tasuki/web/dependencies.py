"""What a request works with: the board that it names, and the settings as they are now."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Query, Request

from tasuki.board import Board
from tasuki.board.read.serializers import show_task
from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.errors import NotFound
from tasuki.domain.messages import unknown
from tasuki.host import wakeups
from tasuki.services.boards import open_board
from tasuki.web.hand_edits import Card, HandEdits


@dataclass
class Gateway:
    board: Board  # the one that it dispatches
    dispatch: Callable[[Board], object]  # starts a background dispatcher for another
    cwd: Path = field(default_factory=Path.cwd)
    closing: bool = False
    hand_edits: HandEdits = field(default_factory=HandEdits)
    _others: dict[str, Board] = field(default_factory=dict)
    _named: tuple[float, list[str]] = field(default_factory=lambda: (0, []))
    _opening: threading.Lock = field(default_factory=threading.Lock)

    def names(self) -> list[str]:
        """Kept for a moment, since on PostgreSQL asking takes a connection of its own."""
        if time.monotonic() > self._named[0]:
            self._named = time.monotonic() + 5 * self.board.shared, self.board.names()
        return self._named[1]

    def close(self) -> None:
        """The streams end."""
        self.closing = True
        self.hand_edits.close()
        for board in (self.board, *self._others.values()):
            wakeups.notify(board.folder.wakeups, {wakeups.WATCHER})

    def open(self, name: str | None) -> Board:
        if not name or name == self.board.folder.name:
            return self.board
        if name not in self.names():
            raise NotFound(unknown("board", name, self.names()))
        with self._opening:
            if name not in self._others:
                self._others[name] = open_board(
                    replace(self.board.folder, name=name, uid=None), create=False
                )
            return self._others[name]


class RequestContext:
    def __init__(
        self,
        request: Request,
        board: Annotated[str | None, Query(description="Default: the gateway's own.")] = None,
    ) -> None:
        self.request = request
        self.gateway: Gateway = request.app.state.gateway
        self.board: Board = self.gateway.open(board)

    @cached_property
    def builder(self) -> TaskBuilder:
        return TaskBuilder(
            self.board.folder.home,
            self.board.now(),
            self.gateway.cwd,
            shared_uid=self.board.shared_uid,
        )

    def notice_hand_edits(self, cards: list[Card], *, beneath_drawer: bool = False) -> None:
        """Correct the cards' checks and line counts. Git is always asked about what a person has just opened."""
        refreshes_itself = "x-kept" in self.request.headers
        if not self.gateway.closing:
            self.gateway.hand_edits.update(
                self.board, cards, reuse=refreshes_itself or beneath_drawer
            )

    def changed(self, task: int) -> dict[str, Any]:
        """The task, with what the person should know about how it was made."""
        return show_task(self.board, task) | {"notices": list(map(str, self.builder.notices))}


Context = Annotated[RequestContext, Depends()]
