"""What a worker and a runner expect of each other."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from tasuki.domain.immutable import immutable
from tasuki.domain.limits import Limits
from tasuki.domain.runs import Ending, Speaker, Usage
from tasuki.domain.text import tail
from tasuki.host.environment import Env
from tasuki.runners.rights import Rights, Wish
from tasuki.sandbox.commands import UNCONFINED, Sandbox


@immutable
class Turn:
    """One start of the program."""

    prompt: Path
    workspace: Path
    folder: Path  # the run's own, for temporary files
    env: Env
    limits: Limits
    rights: Rights
    permit: Callable[[Wish], bool]  # judges by the rights, or else waits for a person
    board_server: Sequence[str]  # the command that serves the board tools over MCP
    board_env: Env  # what that command needs; agents do not pass their own environment on
    command: str | None
    model: str | None
    conversation: str | None  # to resume
    paid: float  # for the earlier turns of that conversation
    budget: float
    checkout: Path | None = (
        None  # the user's own copy of the repository that the workspace belongs to
    )
    subfolder: str = "."  # of that repository, where the person was when they created the task
    sandbox: Sandbox = UNCONFINED  # Start programs through this.

    @property
    def stderr(self) -> Path:
        return self.folder / "stderr"

    def complaint(self) -> str:
        return tail(self.stderr.read_text("utf-8", errors="replace").strip(), 2000)


class Observer(Protocol):
    def entry(self, kind: Speaker, text: str) -> str:
        """Add to the transcript. Return the text as stored: without escapes or secrets."""

    def alive(self) -> None: ...

    def conversation(self, conversation: str) -> None: ...

    def usage(self, usage: Usage) -> None:
        """This turn's total so far."""

    def denied(self, what: str) -> None:
        """The agent's own rules or sandbox refused something, without asking."""


class Runner(Protocol):
    """A module with these names.

    One whose program has several providers may also have these functions:

    - `used_variables(env, model, checkout)` names the variables that a run gets, in place of `VARIABLES`.
    - `possible_variables(env)` names those beside `VARIABLES` that some run could get.
    - `provider_files(checkout)` lists the repository's files that choose the provider, which need trust.
    """

    PROGRAM: str
    INSTALL: str  # a sentence that says how
    VARIABLES: tuple[str, ...]  # its login and endpoint
    LOADS: tuple[str, ...]  # patterns of a workspace's files that the program would act on unasked

    def run(self, turn: Turn, observer: Observer) -> Ending:
        """Say how the program ended. An agent that simply stopped is `unreported`; its verdict comes by the tools.

        Raise `Forgotten` if the conversation cannot be resumed.
        """

    def login(self, env: Env) -> str:
        """Which login a run would use."""


class Forgotten(Exception):
    pass
