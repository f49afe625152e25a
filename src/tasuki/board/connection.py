"""An open board, on which transactions run."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

from tasuki.board import opening
from tasuki.board.transaction import R, Transaction
from tasuki.domain.limits import Limits
from tasuki.domain.runs import Run
from tasuki.domain.tasks import Task
from tasuki.domain.workspaces import WorkspaceRecord
from tasuki.host import folders, wakeups
from tasuki.host.folders import BoardFolder
from tasuki.store import listings, schema
from tasuki.store.database import Interrupted, Mode

_SHORT_OUTAGE = 20.0  # seconds
_MOST_BREAKS = 10


class Board:
    """Threads may share one."""

    def __init__(
        self,
        folder: BoardFolder,
        limits: Limits | None = None,
        *,
        create: bool = True,
        timeout: float = 0,
    ) -> None:
        """A board that does not exist is created, or else stands in as an empty one that keeps nothing."""
        opened = opening.open_database(folder, create=create, timeout=timeout)
        self._db, self.folder = opened or (opening.stand_in(), folder)
        self.exists, self.shared = bool(opened), self._db.shared
        self.uid = self.folder.uid if opened and self.folder.uid else schema.upgrade(self._db)
        self.host = folders.host_name(folder.home) if self.shared else ""
        self.limits = limits or Limits()
        self._turn = threading.Lock()
        self.wait_out_outages(max(timeout, _SHORT_OUTAGE))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._turn:
            self._db.close()

    @property
    def place(self) -> str:
        return self._db.place

    @property
    def shared_uid(self) -> str | None:
        """The board's uid if several hosts share it, and otherwise None."""
        return self.uid if self.shared else None

    def now(self) -> int:
        return self._db.now()

    def is_here(self, host: str | None) -> bool:
        return not self.shared or host == self.host

    def names(self) -> list[str]:
        return opening.names(self.folder)

    def wait_out_outages(self, seconds: float = math.inf) -> None:
        self._db.timeout = seconds

    def listen(self, channel: str) -> wakeups.Listener:
        listener = wakeups.Listener(self.folder.wakeups, channel)
        listener.on_close = self._db.listen(channel, listener.notify)
        return listener

    def task(self, task_id: int) -> Task:
        return self.transact(Mode.READ, lambda tx: tx.task(task_id))

    def run(self, run_id: int) -> Run:
        return self.transact(Mode.READ, lambda tx: tx.run(run_id))

    def workspace(self, owner: int) -> WorkspaceRecord:
        return self.transact(Mode.READ, lambda tx: tx.workspace(owner))

    def verify(self) -> None:
        with self._turn:
            self._db.verify()

    def transact(self, mode: Mode, work: Callable[[Transaction], R]) -> R:
        """A verb does nothing but read and write the board, so one that was interrupted is simply run again."""
        breaks = 0
        while True:
            try:
                with self.transaction(mode) as tx:
                    return work(tx)
            except Interrupted as error:
                if (breaks := breaks + (not error.queueing)) > _MOST_BREAKS:
                    raise
                time.sleep(0.01)  # lets another thread have the connection

    @contextmanager
    def transaction(self, mode: Mode) -> Iterator[Transaction]:
        with self._turn, self._db.transaction(mode):
            self._db.pending_tallies.clear()
            tx = Transaction(self._db, self.folder, self.limits, self._db.now(), self.host)
            yield tx
            listings.write_tallies(self._db)
            if tx.channels:
                self._db.announce(tx.channels)
        if tx.channels:
            wakeups.notify(self.folder.wakeups, tx.channels)
