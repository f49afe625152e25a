"""What a worker and a runner expect of each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from tasuki.domain.limits import Limits
from tasuki.domain.runs import Ending, Speaker, Usage
from tasuki.host.processes import Env


@dataclass(frozen=True)
class Turn:
    """One start of the program."""

    prompt: Path
    workspace: Path
    folder: Path  # the run's own, for temporary files
    attachments: Path
    env: Env
    limits: Limits
    edits: bool
    allowed: Sequence[str]  # shell commands, with any further arguments
    board_server: Sequence[str]  # the command that serves the board tools over MCP
    command: str | None
    model: str | None
    conversation: str | None  # to resume
    budget: float


class Observer(Protocol):
    def entry(self, kind: Speaker, text: str) -> str:
        """Add to the transcript. Return the text as stored: without escapes or secrets."""

    def alive(self) -> None: ...

    def conversation(self, conversation: str) -> None: ...

    def usage(self, usage: Usage) -> None:
        """This turn's total so far."""


class Runner(Protocol):
    """A module with these names."""

    PROGRAM: str
    INSTALL: str  # a sentence that says how
    VARIABLES: tuple[str, ...]  # its login and endpoint

    def run(self, turn: Turn, observer: Observer) -> Ending:
        """Say how the program ended. An agent that simply stopped is `unreported`; its verdict comes by the tools."""

    def login(self, env: Env) -> str:
        """Which login a run would use."""
