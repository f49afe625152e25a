"""A named role."""

from dataclasses import dataclass
from enum import StrEnum

COMMAND = "command"  # the runner that is no agent
PERSON = "person"  # the profile of a run that a person did


class Access(StrEnum):
    READ_ONLY = "read-only"
    EDIT = "edit"


@dataclass(frozen=True)
class Profile:
    name: str
    description: str = ""
    instructions: str = ""
    runner: str | None = None
    command: str | None = None
    model: str | None = None
    access: Access = Access.EDIT
    allow: tuple[str, ...] = ()  # further shell commands that it may run
    env: tuple[str, ...] = ()
    concurrency: int | None = None
    daily_budget: float | None = None
    source: str = ""
