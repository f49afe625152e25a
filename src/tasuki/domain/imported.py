"""The history that a task brings along when it is imported."""

from collections.abc import Callable
from dataclasses import field
from typing import Any

from tasuki.domain.immutable import immutable
from tasuki.domain.runs import Ending
from tasuki.domain.states import Status


@immutable
class ImportedComment:
    author: str
    body: str
    at: int


@immutable
class ImportedRun:
    id: int  # The run had this id in the system that it comes from.
    profile: str
    ending: Ending
    started_at: int
    ended_at: int


@immutable
class ImportedEvent:
    kind: str
    data: dict[str, Any]
    at: int
    run: int | None = None  # This is the `id` of one of the task's imported runs.


@immutable
class ImportedHistory:
    """The state and the records that a task had in the system that it comes from."""

    # With None the task can start at once. With `todo` it waits until a person starts it.
    status: Status | None = None
    question: str = ""  # A task that is `blocked` or in `review` asks this.
    assignee: str | None = None  # It need not be the name of a profile here.
    created_at: int | None = None
    ended_at: int | None = None
    archived: bool = False
    comments: list[ImportedComment] = field(default_factory=list)
    runs: list[ImportedRun] = field(default_factory=list)
    events: list[ImportedEvent] = field(default_factory=list)
    # Each attachment is a name, and a function that reads the content.
    attachments: list[tuple[str, Callable[[], bytes]]] = field(default_factory=list)
