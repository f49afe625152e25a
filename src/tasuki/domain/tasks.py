"""A task, and what is frozen on it when it is created."""

from dataclasses import field
from enum import StrEnum

from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import COMMAND, Profile
from tasuki.domain.states import Status


class Action(StrEnum):
    """What Tasuki itself does with a step's handoff."""

    COMMIT = "commit"
    PULL_REQUEST = "pull-request"
    LAND = "land"


class Suite(StrEnum):
    TEST = "test"
    LINT = "lint"

    @property
    def role(self) -> str:
        return "test-runner" if self is Suite.TEST else "linter"


class Triage(StrEnum):
    AUTO = "auto"
    APPROVE = "approve"  # a person sees what the decomposer proposes before any of it starts
    OFF = "off"  # the idea waits for a person


@immutable
class Landing:
    """Tasuki itself puts the work of the task above onto a branch."""

    branch: str
    files: str  # as they were saved when it was asked for
    message: str
    checks: tuple[str, ...] = ()  # that task's own, beside the project's
    waived: str | None = None  # the merged files that a person lands without them


@immutable
class Orders:
    """How a task is to be carried out. A limit that is None is the board's."""

    command: str | None = None
    checks: tuple[str, ...] = ()
    suite: Suite | None = None
    action: Action | None = None
    ask: str | None = None
    writes: str | None = None
    model: str | None = None
    skills: tuple[str, ...] = ()  # their folders
    needs: tuple[str, ...] = ()  # resources of its host
    reply: bool = False  # its handoff goes into the comments of the task that it is part of
    reads: tuple[int, ...] = ()  # tasks that it does not wait for, but whose handoffs it gets
    triage: Triage | None = None
    fan_out: tuple[str, ...] = ()  # the profiles that it hands all its work to
    reviewer: str | None = None  # of each of those subtasks
    lands: Landing | None = None
    mends: bool = False  # a merge, in the workspace of the task above
    issue: str | None = None  # the address of the issue that its title and body come from
    report_back: bool = False  # there, when it is done
    reports: bool = False  # it does that for the task above
    slot: str | None = None  # of its schedule, in words that begin with the date
    series: str | None = None  # the occurrences that never run at once
    attempts: int | None = None
    max_runtime: float | None = None
    ask_after: float | None = None
    budget: float | None = None

    @property
    def role(self) -> str | None:
        """The name under which Tasuki itself does the whole task."""
        return self.suite.role if self.suite else "lander" if self.lands else "reporter" if self.reports else None


@immutable
class Command:
    """One of a project's own commands."""

    shell: str
    folder: str = "."
    stem: str | None = None  # what an agent may run with other arguments; by default the whole command
    probe: str | None = None  # exits 0 if the tool is installed
    missing: str | None = None  # why it cannot run at all


@immutable
class Origin:
    """The caller's surroundings and the repository's settings, as they were when the task was created."""

    path: str = ""
    virtual_env: str | None = None
    repo: str | None = None
    test: tuple[Command, ...] = ()
    lint: tuple[Command, ...] = ()
    setup: tuple[Command, ...] = ()
    copy: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    folder: str = "."  # The person was in this folder of the repository.
    detected: tuple[str, ...] = ()  # Which of test, lint and setup were detected, and not named in the settings.

    def commands(self, suite: Suite) -> tuple[Command, ...]:
        return self.test if suite is Suite.TEST else self.lint


class Kind(StrEnum):
    SCRATCH = "scratch"
    DIR = "dir"
    WORKTREE = "worktree"


@immutable
class Workspace:
    """A folder to work in. With a `repo`, its files are saved in git after every run."""

    kind: Kind = Kind.SCRATCH
    id: int = 0  # of the task that owns it
    path: str = ""
    repo: str | None = None
    target: str | None = None  # the branch that the user was on
    branch: str | None = None
    start: str | None = None  # the real commit that it was made from
    head: str | None = None  # the last real commit
    base: str | None = None  # the files that the work started from
    saved: str | None = None  # the files after the last run
    committed: str | None = None  # the files at Tasuki's last commit
    landed: str | None = None  # the saved files that have been landed
    landed_as: str | None = None  # the commit that put them on the branch
    source: int | None = None  # a subtask's: its parent's, whose saved files a worktree starts from
    made: bool = False  # of a scratch folder: a run has left files in it
    set_up: str | None = None  # a digest of the manifests that the set-up ran on
    copied: tuple[str, ...] = ()  # from the checkout; never saved
    litter: dict[str, int] = field(
        default_factory=dict
    )  # Format 1 listed the checks' files here. See tools/unsaved.py.
    touched: tuple[str, ...] = ()  # in the user's own checkout: the files that are this work's to commit
    conflicts: tuple[str, ...] = ()
    added: int = 0  # lines, from the base to the saved files
    removed: int = 0
    home: str = ""  # on a shared board: the host whose paths these are
    host: str | None = None  # where its folder now is
    remote: str | None = None  # through which its saved files travel
    pushed: str | None = None  # the saved files that the remote has
    tree: str | None = None  # The git tree of `saved`. It is None for a save from format 1.
    included: tuple[str, ...] = ()  # These files are saved and committed although git ignores them.
    compacted: str | None = None  # If this is `saved`, clean-up has already dropped the earlier saves.

    @property
    def anchor(self) -> str:
        """The host that it can never leave, if there is one."""
        return self.home if self.kind is Kind.DIR or (self.repo and not self.remote) else ""

    @property
    def stranded(self) -> bool:
        """It has files that only its host has."""
        return self.saved != self.pushed if self.repo else self.made


@immutable
class Draft:
    """A task that is not on the board yet."""

    title: str
    body: str = ""
    orders: Orders = field(default_factory=Orders)
    profile: Profile | None = None
    origin: Origin = field(default_factory=Origin)
    workspace: Workspace = field(default_factory=Workspace)
    after: tuple[int, ...] = ()
    priority: int = 0
    start_at: int | None = None
    key: str | None = None
    tenant: str | None = None
    fleet: int | None = None


@immutable
class Task:
    """A piece of work. Its body can be large, so it is read apart."""

    id: int
    title: str
    status: Status
    assignee: str | None
    runner: str | None
    priority: int
    tenant: str | None
    key: str | None
    part_of: int | None
    top: int  # the top-level task above it, or itself
    fleet: int | None  # named by its first task
    depth: int  # how many agents handed it down
    step: str | None
    held: bool  # a manual step that nobody asked for, or a subtask whose caller still runs
    orders: Orders
    workspace: int
    origin: int
    profile: int | None
    workflow: int | None  # set on a workflow's root
    failures: int
    start_at: int | None
    wake_at: int | None
    archived: bool
    created_at: int
    ended_at: int | None

    @property
    def by_agent(self) -> bool:
        return self.runner not in (None, COMMAND)

    @property
    def parked(self) -> bool:
        """It was imported, and waits for a person's word."""
        return self.held and not self.part_of

    @property
    def owner(self) -> int:
        """The task that a person thinks of: a step's workflow, or else the task itself."""
        return self.part_of if self.step and self.part_of else self.id
