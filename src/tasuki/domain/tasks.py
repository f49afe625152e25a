"""A task, and what is frozen on it when it is created."""

from dataclasses import field
from enum import StrEnum

from tasuki.domain.immutable import immutable
from tasuki.domain.profiles import COMMAND, Profile
from tasuki.domain.project import ProjectConfig, Suite
from tasuki.domain.states import Status
from tasuki.domain.workspaces import WorkspaceRecord


class Action(StrEnum):
    """What Tasuki itself does with a step's handoff."""

    COMMIT = "commit"
    PULL_REQUEST = "pull-request"
    LAND = "land"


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
class TaskConfig:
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
class Draft:
    """A task that is not on the board yet."""

    title: str
    body: str = ""
    orders: TaskConfig = field(default_factory=TaskConfig)
    profile: Profile | None = None
    origin: ProjectConfig = field(default_factory=ProjectConfig)
    workspace: WorkspaceRecord = field(default_factory=WorkspaceRecord)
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
    orders: TaskConfig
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
