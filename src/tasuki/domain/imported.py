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
    id: int  # where it comes from
    profile: str
    ending: Ending
    started_at: int
    ended_at: int


@immutable
class ImportedEvent:
    kind: str
    data: dict[str, Any]
    at: int
    run: int | None = None


@immutable
class ImportedHistory:
    status: Status | None = None  # None lets it start; `todo` waits for the person's word
    question: str = ""  # with `blocked` and `review`
    assignee: str | None = None  # also one that is no profile here
    created_at: int | None = None
    ended_at: int | None = None
    archived: bool = False
    comments: list[ImportedComment] = field(default_factory=list)
    attempts: list[ImportedRun] = field(default_factory=list)
    happenings: list[ImportedEvent] = field(default_factory=list)
    attachments: list[tuple[str, Callable[[], bytes]]] = field(default_factory=list)
