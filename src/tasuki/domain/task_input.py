"""What a person gives to create tasks."""

from tasuki.domain.fields import Duration, Signed
from tasuki.domain.immutable import immutable


@immutable
class IssueSelection:
    """Which open issues to bring in."""

    repository: str
    label: tuple[str, ...] = ()  # all of them
    project: str | None = None
    column: str | None = None


@immutable
class TaskInput:
    """The options of `tasuki add`, which are also the fields of an imported line."""

    title: str
    body: str = ""
    to: str | None = None
    run: str | None = None
    after: tuple[str, ...] = ()
    workspace: str | None = None
    repo: str | None = None
    check: tuple[str, ...] = ()
    reviewer: str | None = None
    triage: bool = False
    priority: Signed = 0
    attempts: int | None = None
    max_runtime: Duration | None = None
    ask_after: Duration | None = None
    model: str | None = None
    skill: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    budget: float | None = None
    at: str | None = None
    key: str | None = None
    tenant: str | None = None


@immutable
class TaskTemplate:
    request: TaskInput
    each: str | None = None  # the file of a fleet
    workflow: str | None = None
    agent: str | None = None
    auto: bool = False
    github: IssueSelection | None = None  # then each issue is a task
    report_back: bool = False
