"""Opening a board, and the transaction that each verb runs in."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from functools import cached_property
from typing import Any, Self, TypeVar

from tasuki.board import opening
from tasuki.domain.errors import NotFound
from tasuki.domain.hosts import Host
from tasuki.domain.limits import Limits
from tasuki.domain.profiles import PERSON, Profile
from tasuki.domain.runs import Run
from tasuki.domain.tasks import Kind, Origin, Task, Workspace
from tasuki.host import bells, folders
from tasuki.host.folders import BoardFolder
from tasuki.store import frozen, history, hosts, listings, runs, schema, tasks
from tasuki.store.database import Database, Interrupted, Mode
from tasuki.workflows.definition import Workflow

R = TypeVar("R")
_SHORT_OUTAGE = 20.0  # seconds
_MOST_BREAKS = 10


@dataclass
class Transaction:
    db: Database
    folder: BoardFolder
    limits: Limits
    now: int
    host: str  # "" unless the board is shared
    actor: Run | None = None  # the run that the change comes from; otherwise a person or the dispatcher
    stirred: set[int] = field(default_factory=set)  # workflows whose steps changed
    to_report: list[int] = field(default_factory=list)  # done, and to be told to their issues
    channels: set[str] = field(default_factory=set)  # rung after the commit
    _frozen: dict[object, int] = field(default_factory=dict)

    @property
    def author(self) -> str:
        return self.actor.profile if self.actor else PERSON

    @property
    def zone(self) -> tzinfo | None:
        """Of the day that a daily cap is for."""
        return UTC if self.db.shared else None

    @cached_property
    def caps(self) -> Limits:
        return replace(self.limits, **hosts.caps(self.db)) if self.db.shared else self.limits  # type: ignore[arg-type]

    @cached_property
    def present(self) -> list[Host]:
        return hosts.since(self.db, self.now) if self.db.shared else []

    @cached_property
    def dispatching(self) -> bool:
        return bool(self.present) or bells.is_heard(self.folder.bells, bells.DISPATCHER)

    def is_here(self, host: str | None) -> bool:
        return not self.db.shared or host == self.host

    def is_present(self, host: str) -> bool:
        return any(other.name == host for other in self.present)

    def path_of(self, workspace: Workspace) -> str:
        """On its own host, for people."""
        folder = workspace.host and not self.is_here(workspace.host) and hosts.folder(self.db, workspace.host)
        return f"{folder}/work/{workspace.id}" if folder and workspace.kind is not Kind.DIR else workspace.path

    def task(self, task: int) -> Task:
        if found := tasks.get(self.db, task):
            return found
        raise NotFound(
            f"There is no task #{task} on the board {self.folder.name!r}. `tasuki list` shows what there is."
        )

    def run(self, run: int) -> Run:
        if found := runs.get(self.db, run):
            return found
        raise NotFound(f"There is no run {run} on the board {self.folder.name!r}.")

    def workspace(self, owner: int) -> Workspace:
        stored = tasks.workspace(self.db, owner)
        return stored if stored.path else replace(stored, path=str(self.folder.workspace(owner)))

    def profile(self, task: Task) -> Profile | None:
        return frozen.get(self.db, Profile, task.profile) if task.profile else None

    def origin(self, task: Task) -> Origin:
        return frozen.get(self.db, Origin, task.origin)

    def workflow(self, root: Task) -> Workflow:
        assert root.workflow
        return frozen.get(self.db, Workflow, root.workflow)

    def steps(self, root: int) -> dict[str, Task]:
        return {part.step: part for part in tasks.parts(self.db, root) if part.step}

    def freeze(self, value: Profile | Origin | Workflow) -> int:
        if value not in self._frozen:
            self._frozen[value] = frozen.put(self.db, value, () if isinstance(value, Workflow) else value.env)
        return self._frozen[value]

    @contextmanager
    def attempt(self, *, keep: bool = True) -> Iterator[None]:
        """Undone by itself at an error, and always unless it is to be kept. The transaction goes on."""
        stirred, self.stirred, kept = self.stirred, set(), False
        tallied = self.db.tallied.copy()
        self.db.savepoint()
        try:
            yield
            kept = keep
        finally:
            self.db.release(undo=not kept)
            self.db.tallied = self.db.tallied if kept else tallied
            stirred.update(self.stirred if kept else ())
            self.stirred, self._frozen = stirred, self._frozen if kept else {}

    def event(self, task: int, what: str, /, run: int | None = None, **data: Any) -> None:
        if run is None and self.actor and self.actor.task == task:
            run = self.actor.id
        history.add_event(self.db, task=task, run=run, kind=what, at=self.now, data=data)
        self.channels |= {bells.DISPATCHER, bells.WATCHER}


class Connection:
    """Threads may share one."""

    def __init__(
        self, folder: BoardFolder, limits: Limits | None = None, *, create: bool = True, patience: float = 0
    ) -> None:
        """A board that does not exist is created, or else stands in as an empty one that keeps nothing."""
        opened = opening.open_database(folder, create=create, patience=patience)
        self._db, self.folder = opened or (opening.stand_in(), folder)
        self.exists, self.shared = bool(opened), self._db.shared
        self.uid = self.folder.uid if opened and self.folder.uid else schema.upgrade(self._db)
        self.host = folders.host_name(folder.home) if self.shared else ""
        self.limits = limits or Limits()
        self._turn = threading.Lock()
        self.wait_out_outages(max(patience, _SHORT_OUTAGE))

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
        self._db.patience = seconds

    def listen(self, channel: str) -> bells.Bell:
        bell = bells.Bell(self.folder.bells, channel)
        bell.on_close = self._db.listen(channel, bell.ring)
        return bell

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
            self._db.tallied.clear()
            tx = Transaction(self._db, self.folder, self.limits, self._db.now(), self.host)
            yield tx
            listings.write_tallies(self._db)
            if tx.channels:
                self._db.announce(tx.channels)
        if tx.channels:
            bells.ring(self.folder.bells, tx.channels)
