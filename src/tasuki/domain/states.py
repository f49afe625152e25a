"""The states of a task, the outcomes of a run and the kinds of question."""

from enum import StrEnum


class Status(StrEnum):
    TRIAGE = "triage"
    TODO = "todo"
    READY = "ready"
    RUNNING = "running"
    BLOCKED = "blocked"
    REVIEW = "review"
    DONE = "done"
    CANCELLED = "cancelled"

    @property
    def ended(self) -> bool:
        return self in (Status.DONE, Status.CANCELLED)

    @property
    def stopped(self) -> bool:
        """Stands still until a person answers."""
        return self in (Status.BLOCKED, Status.REVIEW)


# Whatever goes back to work passes through `todo`, where its dependencies are looked at again.
TRANSITIONS: dict[Status, set[Status]] = {
    Status.TRIAGE: {Status.TODO, Status.CANCELLED},
    Status.TODO: {Status.READY, Status.BLOCKED, Status.REVIEW, Status.CANCELLED},
    Status.READY: {Status.RUNNING, Status.TODO, Status.BLOCKED, Status.CANCELLED},
    Status.RUNNING: {Status.DONE, Status.TODO, Status.BLOCKED, Status.REVIEW, Status.CANCELLED},
    Status.BLOCKED: {Status.TODO, Status.RUNNING, Status.CANCELLED},
    Status.REVIEW: {Status.TODO, Status.RUNNING, Status.CANCELLED},
    Status.DONE: {Status.TODO},
    Status.CANCELLED: {Status.TODO},
}


class Outcome(StrEnum):
    COMPLETED = "completed"
    CHECK_FAILED = "check_failed"
    BLOCKED = "blocked"
    CHANGES_REQUESTED = "changes_requested"
    CRASHED = "crashed"
    TRANSIENT = "transient"
    RATE_LIMITED = "rate_limited"
    FAILED = "failed"
    TIMED_OUT = "timed_out"
    UNREPORTED = "unreported"
    DELEGATED = "delegated"
    CANCELLED = "cancelled"
    CAPPED = "capped"  # stopped at a budget or another cap
    CONFLICT = "conflict"  # the results that it builds on do not merge
    SKIPPED = "skipped"  # a person went on without a check
    STALE = "stale"  # the files changed after the checks, so those run again


class QuestionKind(StrEnum):
    """The kind of a question."""

    PAUSED = "paused"
    SLOW = "slow"
    FAILED = "failed"
    CHECK_FAILED = "check_failed"
    MANUAL = "manual"
    CONFLICT = "conflict"
    CAP = "cap"
    DEPENDENCY_CANCELLED = "dependency_cancelled"
    INPUT = "input"
    APPROVAL = "approval"
    PERMISSION = "permission"


CHOICES: dict[QuestionKind, tuple[str, ...]] = {
    QuestionKind.PAUSED: ("changes", "finish", "cancel"),
    QuestionKind.SLOW: ("wait", "abort"),
    QuestionKind.FAILED: ("retry", "manual", "cancel"),
    QuestionKind.CHECK_FAILED: ("fix", "manual", "skip", "cancel"),
    QuestionKind.MANUAL: ("continue", "cancel"),
    QuestionKind.CONFLICT: ("resolve", "manual", "cancel"),
    QuestionKind.CAP: ("raise", "cancel"),
    QuestionKind.DEPENDENCY_CANCELLED: ("continue", "cancel"),
    QuestionKind.INPUT: (),
    QuestionKind.APPROVAL: ("approve", "changes"),
    QuestionKind.PERMISSION: ("once", "always", "deny"),
}


class Cap(StrEnum):
    """Something finite that a person can raise."""

    SPEND = "spend"
    DAY = "day"
    PROFILE_DAY = "profile_day"
    ROUNDS = "rounds"
    IDLE = "idle"
    TASKS = "tasks"
    DEPTH = "depth"
