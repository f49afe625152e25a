"""Keeps a run's lease, and says when it is about to be lost. A renewal can hang, so another thread keeps the time."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from tasuki.board import Board
from tasuki.board.runs.lifecycle import renew_lease
from tasuki.domain.errors import RunEnded, StorageError

LONGEST_TICK = 2.0  # a longer gap means that the machine slept, which is not the run's time


class Lease:
    def __init__(self, board: Board, run: int, on_loss: Callable[[str], None]) -> None:
        self._board, self._run, self._on_loss = board, run, on_loss
        self._length = board.limits.lease
        self._awake = self._renewed = 0.0  # seconds since it began
        self._trouble: str | None = None
        self._over = threading.Event()

    def keep(self) -> None:
        for work in (self._keep_renewing, self._keep_time):
            threading.Thread(target=work, daemon=True).start()

    def give_up(self) -> None:
        self._over.set()

    @property
    def in_danger(self) -> bool:
        """Only on a shared board does mere waiting count: elsewhere no successor starts before this tree has ended."""
        return self._awake - self._renewed > self._length * 0.75 and (
            self._board.shared or bool(self._trouble)
        )

    def renew(self) -> None:
        asked = self._awake
        try:
            renew_lease(self._board, self._run)
        except StorageError as error:
            self._trouble = str(error)
            raise
        self._renewed, self._trouble = asked, None

    def _keep_renewing(self) -> None:
        while not self._over.wait(min(1, self._length / 4) if self._trouble else self._length / 4):
            with suppress(RunEnded, StorageError):
                self.renew()

    def _keep_time(self) -> None:
        last = time.monotonic()
        while not self._over.wait(min(1, self._length / 20)):
            self._awake += min(time.monotonic() - last, LONGEST_TICK)
            last = time.monotonic()
            if self.in_danger:
                self._on_loss(
                    f"The lease could not be renewed. {self._trouble or 'The database did not answer.'}"
                )
