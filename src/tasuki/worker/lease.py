"""Renews a run's lease, and reports when it is about to expire.

A renewal can hang, so a second thread keeps the time.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from tasuki.board import Board
from tasuki.board.runs.lifecycle import renew_lease
from tasuki.domain.errors import RunEnded, StorageError
from tasuki.domain.messages import Message

# A longer gap between two ticks means that the machine slept, which is not the run's time.
LONGEST_TICK = 2.0
# A run's processes are ended when this share of its lease has passed without a renewal.
DANGEROUS_SHARE = 0.75

_RENEWALS_PER_LEASE = 4
_TICKS_PER_LEASE = 20


class Lease:
    """Its times are the seconds that the machine has been awake since `keep` was called."""

    def __init__(self, board: Board, run_id: int, on_loss: Callable[[Message], None]) -> None:
        self._board = board
        self._run_id = run_id
        self._on_loss = on_loss
        self._length = board.limits.lease
        self._now = 0.0
        self._renewed_at = 0.0
        self._last_error: Message | None = None
        self._given_up = threading.Event()

    def keep(self) -> None:
        """Renew the lease in the background until `give_up` is called."""
        threading.Thread(target=self._keep_renewing, daemon=True).start()
        threading.Thread(target=self._keep_time, daemon=True).start()

    def give_up(self) -> None:
        self._given_up.set()

    @property
    def in_danger(self) -> bool:
        """Tell whether the run has to stop unless the lease is renewed.

        A renewal that is merely slow counts only on a shared board. Elsewhere no successor starts
        before this run's processes have ended.
        """
        is_overdue = self._now - self._renewed_at > self._length * DANGEROUS_SHARE
        return is_overdue and (self._board.shared or self._last_error is not None)

    def renew(self) -> None:
        asked_at = self._now
        try:
            renew_lease(self._board, self._run_id)
        except StorageError as error:
            self._last_error = error.message
            raise
        self._renewed_at = asked_at
        self._last_error = None

    def _keep_renewing(self) -> None:
        while not self._given_up.wait(self._seconds_to_next_renewal()):
            with suppress(RunEnded, StorageError):
                self.renew()

    def _seconds_to_next_renewal(self) -> float:
        interval = self._length / _RENEWALS_PER_LEASE
        if self._last_error:
            return min(1, interval)
        return interval

    def _keep_time(self) -> None:
        last_tick = time.monotonic()
        while not self._given_up.wait(min(1, self._length / _TICKS_PER_LEASE)):
            self._now += min(time.monotonic() - last_tick, LONGEST_TICK)
            last_tick = time.monotonic()
            if self.in_danger:
                cause = self._last_error or Message("worker.database_silent")
                self._on_loss(Message("worker.lease_lost", cause=cause))
