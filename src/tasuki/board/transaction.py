"""A transaction on the board, and the decorators that make a function run in one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from tasuki.domain.errors import NotFound
from tasuki.domain.hosts import Host
from tasuki.domain.limits import Limits
from tasuki.domain.profiles import PERSON, Profile
from tasuki.domain.project import ProjectConfig
from tasuki.domain.runs import Run
from tasuki.domain.tasks import Task
from tasuki.domain.workspaces import WorkspaceKind, WorkspaceRecord
from tasuki.host import wakeups
from tasuki.host.folders import BoardFolder
from tasuki.store import frozen, history, hosts, runs, tasks
from tasuki.store.database import Database, Mode
from tasuki.workflows.definition import Workflow

if TYPE_CHECKING:
    from tasuki.board.connection import Board

P = ParamSpec("P")
R = TypeVar("R")


@dataclass
class Transaction:
    db: Database
    folder: BoardFolder
    limits: Limits
    now: int
    host: str  # "" unless the board is shared
    actor: Run | None = (
        None  # the run that the change comes from; otherwise a person or the dispatcher
    )
    changed_workflows: set[int] = field(default_factory=set)  # workflows whose steps changed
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
        return bool(self.present) or wakeups.has_listener(self.folder.wakeups, wakeups.DISPATCHER)

    def is_here(self, host: str | None) -> bool:
        return not self.db.shared or host == self.host

    def is_present(self, host: str) -> bool:
        return any(other.name == host for other in self.present)

    def path_of(self, workspace: WorkspaceRecord) -> str:
        """On its own host, for people."""
        folder = (
            workspace.host
            and not self.is_here(workspace.host)
            and hosts.folder(self.db, workspace.host)
        )
        return (
            f"{folder}/work/{workspace.id}"
            if folder and workspace.kind is not WorkspaceKind.DIR
            else workspace.path
        )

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

    def workspace(self, owner: int) -> WorkspaceRecord:
        stored = tasks.workspace(self.db, owner)
        return stored if stored.path else replace(stored, path=str(self.folder.workspace(owner)))

    def profile(self, task: Task) -> Profile | None:
        return frozen.get(self.db, Profile, task.profile) if task.profile else None

    def project(self, task: Task) -> ProjectConfig:
        return frozen.get(self.db, ProjectConfig, task.project)

    def workflow(self, root: Task) -> Workflow:
        assert root.workflow
        return frozen.get(self.db, Workflow, root.workflow)

    def steps(self, root: int) -> dict[str, Task]:
        return {part.step: part for part in tasks.parts(self.db, root) if part.step}

    def freeze(self, value: Profile | ProjectConfig | Workflow) -> int:
        if value not in self._frozen:
            self._frozen[value] = frozen.put(
                self.db, value, () if isinstance(value, Workflow) else value.env
            )
        return self._frozen[value]

    @contextmanager
    def attempt(self, *, keep: bool = True) -> Iterator[None]:
        """Undone by itself at an error, and always unless it is to be kept. The transaction goes on."""
        changed_workflows, self.changed_workflows, kept = self.changed_workflows, set(), False
        tallied = self.db.tallied.copy()
        self.db.savepoint()
        try:
            yield
            kept = keep
        finally:
            self.db.release(undo=not kept)
            self.db.tallied = self.db.tallied if kept else tallied
            changed_workflows.update(self.changed_workflows if kept else ())
            self.changed_workflows, self._frozen = changed_workflows, self._frozen if kept else {}

    def event(self, task: int, what: str, /, run: int | None = None, **data: Any) -> None:
        if run is None and self.actor and self.actor.task == task:
            run = self.actor.id
        history.add_event(self.db, task=task, run=run, kind=what, at=self.now, data=data)
        self.channels |= {wakeups.DISPATCHER, wakeups.WATCHER}


Verb = Callable[Concatenate[Transaction, P], R]
BoardVerb = Callable[Concatenate["Board | Transaction", P], R]


def reads(function: Verb[P, R]) -> BoardVerb[P, R]:
    """Mark a function that only reads. It sees the board as it was at one moment."""
    return _in_transaction(function, Mode.READ)


def writes(function: Verb[P, R]) -> BoardVerb[P, R]:
    """Mark a function that changes the board. All of its changes are stored, or none."""
    return _in_transaction(function, Mode.WRITE)


def writes_own_rows(function: Verb[P, R]) -> BoardVerb[P, R]:
    """Mark a function that changes only one run's or host's rows, and need not wait for other writers."""
    return _in_transaction(function, Mode.ASIDE)


def _in_transaction(function: Verb[P, R], mode: Mode) -> BoardVerb[P, R]:
    """Called with a board, the function gets a new transaction. Called with a transaction, it joins that."""

    @wraps(function)
    def call(target: "Board | Transaction", /, *args: P.args, **kwargs: P.kwargs) -> R:
        if isinstance(target, Transaction):
            return function(target, *args, **kwargs)

        def work(tx: Transaction) -> R:
            result = function(tx, *args, **kwargs)
            _apply_consequences(tx)
            return result

        return target.transact(mode, work)

    return call


def _apply_consequences(tx: Transaction) -> None:
    """Do what follows from a verb's changes before they commit, so that no state needs a later repair."""
    # These modules are themselves made of verbs, so they cannot be imported at the top.
    if tx.changed_workflows:
        from tasuki.board.workflows.root_status import update_workflow_roots

        update_workflow_roots(tx)
    if tx.to_report:
        from tasuki.board.tasks.subtasks import add_issue_reports

        add_issue_reports(tx)
