"""Opening a board, and the transaction that each verb runs in."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from tasuki.domain.errors import NotFound
from tasuki.domain.limits import Limits
from tasuki.domain.profiles import PERSON, Profile
from tasuki.domain.runs import Run
from tasuki.domain.tasks import Origin, Task, Workspace
from tasuki.host import bells, folders
from tasuki.host.folders import BoardFolder
from tasuki.store import frozen, history, runs, schema, tasks
from tasuki.store.database import Database
from tasuki.workflows.definition import Workflow


@dataclass
class Transaction:
    db: Database
    folder: BoardFolder
    limits: Limits
    now: int
    actor: Run | None = None  # the run that the change comes from; otherwise a person or the dispatcher
    stirred: set[int] = field(default_factory=set)  # workflows whose steps changed
    channels: set[str] = field(default_factory=set)  # rung after the commit
    _frozen: dict[object, int] = field(default_factory=dict)

    @property
    def author(self) -> str:
        return self.actor.profile if self.actor else PERSON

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
        self.db.savepoint()
        try:
            yield
            kept = keep
        finally:
            self.db.release(undo=not kept)
            stirred.update(self.stirred if kept else ())
            self.stirred, self._frozen = stirred, self._frozen if kept else {}

    def event(self, task: int, what: str, /, run: int | None = None, **data: Any) -> None:
        if run is None and self.actor and self.actor.task == task:
            run = self.actor.id
        history.add_event(self.db, task=task, run=run, kind=what, at=self.now, data=data)
        self.channels |= {bells.DISPATCHER, bells.WATCHER}


class Connection:
    """Threads may share one."""

    def __init__(self, folder: BoardFolder, limits: Limits | None = None, *, create: bool = True) -> None:
        """A board that does not exist is created, or else stands in as an empty one that keeps nothing."""
        self.folder = folder
        self.limits = limits or Limits()
        self._turn = threading.Lock()
        if create and not folder.path.exists():
            _create(folder)
        if folder.path.exists():
            self._db = Database(folder.database)
        else:
            self._db = Database(None, create=True)
            schema.create(self._db)
        self.uid = schema.upgrade(self._db)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._turn:
            self._db.close()

    def now(self) -> int:
        return self._db.now()

    def listen(self, channel: str) -> bells.Bell:
        return bells.Bell(self.folder.bells, channel)

    def verify(self) -> None:
        with self._turn:
            self._db.verify()

    def back_up(self, target: Path) -> None:
        with self._turn:
            self._db.back_up(target)
        with closing(Database(target)) as copy:
            schema.make_distinct(copy)

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Transaction]:
        with self._turn, self._db.transaction(write=write):
            tx = Transaction(self._db, self.folder, self.limits, self._db.now())
            yield tx
        if tx.channels:
            bells.ring(self.folder.bells, tx.channels)


def _create(folder: BoardFolder) -> None:
    """The folder appears whole or not at all, so one without a database is a loss and never a fresh start."""
    import shutil

    folders.make_private(folder.home)
    draft = folder.path.with_name(f".{os.urandom(6).hex()}")
    draft.mkdir(mode=0o700)
    try:
        with closing(Database(draft / folder.database.name, create=True)) as db:
            schema.create(db)
        with suppress(OSError):  # another process was first
            draft.rename(folder.path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
