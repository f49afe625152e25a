"""What a worker and a runner expect of each other."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from tasuki.domain.errors import ProgramFailed
from tasuki.domain.immutable import immutable
from tasuki.domain.limits import Limits
from tasuki.domain.messages import Message, Text
from tasuki.domain.providers import Model
from tasuki.domain.runs import Ending, Speaker, Usage
from tasuki.domain.text import tail
from tasuki.host.environment import Env
from tasuki.runners.rights import Rights, Wish
from tasuki.runners.steering import Image, Steering
from tasuki.sandbox.commands import UNCONFINED, Sandbox

if TYPE_CHECKING:
    from tasuki.sandbox.box import Box

_MAX_COMPLAINT_BYTES = 2000


def _trusts_nothing(_privilege: Message) -> bool:
    return False


@immutable
class McpServer:
    """A small stdio relay to one of the run's MCP servers, which the worker has already started.

    It holds no secret, and it also works in `Box.around_agent`. The worker lets through only the
    tools that the run may use, so a runner allows them all without a question. A call may take as
    long as the run, so the runner also lifts its program's time limit for one.
    """

    argv: Sequence[str]
    env: Env
    tools: Sequence[str]  # The server offers these, by its own names for them.


@immutable
class BuiltIn:
    """What only the built-in agent needs. Its `Turn.instructions` are its whole system prompt."""

    model: Model
    home: Path
    conversations: Path  # This folder is for the task's conversations.
    briefing: Path  # This is also the turn's prompt, unless Tasuki has more to say.
    ask_board: Callable[[str, dict[str, Any]], dict[str, Any]]  # It answers a request of MCP.


def _nothing_is_missing(_seconds: float) -> list[str]:
    return []


@immutable
class Turn:
    """Everything that a runner needs to start its program once.

    A runner registers the board's server as "tasuki" and each of `mcp_servers` by its name, and
    keeps every other MCP server off.

    Some programs start a turn before their servers are ready, or leave one out in silence. So once
    the program has been told of the servers, and before it gets the prompt, a runner calls
    `wait_for_tools(seconds)`. That returns as soon as the running program has listed the tools of
    every server. After that many seconds it returns the names of the servers that are still
    missing, with "tasuki" for the board's. With 0 seconds it only looks.
    """

    prompt: Path
    workspace: Path
    folder: Path  # This is the run's own folder, for temporary files.
    env: Env
    limits: Limits
    rights: Rights
    permit: Callable[[Wish], bool]  # It judges by the rights, or else waits for a person.
    board_server: Sequence[str]  # This command serves the board tools over MCP.
    board_env: Env  # That command needs these, and agents do not pass their own variables on.
    command: str | None  # The profile or the task names this, for `acp` and `command`.
    model: str | None
    conversation: str | None  # The agent resumes this conversation.
    paid: float  # The earlier turns of that conversation cost this many dollars.
    budget: float
    checkout: Path | None = None  # This is the user's own copy of the workspace's repository.
    subfolder: str = "."  # The person was in this folder of it when they created the task.
    sandbox: Sandbox = UNCONFINED  # Start programs through this.
    # After `permit` has returned False, this gives a note for the agent, or "". It is the person's,
    # or it says how to ask for what the sandbox refused.
    denial_note: Callable[[], str] = str
    mcp_servers: Mapping[str, McpServer] = field(default_factory=dict)  # The keys are their names.
    wait_for_tools: Callable[[float], list[str]] = _nothing_is_missing
    # These are the repository's instructions, if the program would find none by itself.
    instructions: str = ""
    # This says whether the user has trusted a hook, and otherwise notes that it is left out.
    trusts: Callable[[Message], bool] = _trusts_nothing
    has_verdict: Callable[[], bool] = bool  # This says whether the agent has handed off its task.
    # The model gets these with the prompt. The conversation has not had them yet.
    images: Sequence[Image] = ()
    steering: Steering = field(default_factory=Steering)  # This has what arrives during the turn.
    is_reminder: bool = False  # The agent has stopped without a verdict, and is asked for one.
    built_in: BuiltIn | None = None

    @property
    def box(self) -> "Box | None":
        """Return the sandbox in which the agent's commands must run, if the run has one."""
        return self.sandbox.box

    @property
    def stderr(self) -> Path:
        """Return the file that receives the program's standard error."""
        return self.folder / "stderr"

    def confined_to_reading(self) -> "Turn":
        """Return a turn in which the kernel keeps a program without a sandbox from writing."""
        from tasuki.sandbox import read_only

        if not read_only.is_possible():
            raise ProgramFailed("agent_errors.read_only_impossible")
        folders = (self.workspace, *self.rights.readable)
        return replace(self, sandbox=replace(self.sandbox, read_only_folders=folders))

    def complaint(self) -> str:
        """Return the end of what the program wrote to its standard error."""
        text = self.stderr.read_text("utf-8", errors="replace")
        return tail(text.strip(), _MAX_COMPLAINT_BYTES)


class Observer(Protocol):
    """Receives what happens during a turn."""

    def entry(self, kind: Speaker, text: str) -> str:
        """Add to the transcript. Return the text as it is stored, without escapes or secrets."""

    def alive(self) -> None:
        """Record that the program has shown a sign of life."""

    def busy(self, is_busy: bool) -> None:
        """Record whether the agent waits for a command or a tool. That time is not silence."""

    def conversation(self, conversation: str) -> None:
        """Record the id by which a later turn can resume this conversation."""

    def usage(self, usage: Usage) -> None:
        """Record what this turn has used so far, in total."""

    def denied(self, what: str) -> None:
        """Record that the agent's own rules or sandbox refused something without asking."""


class Runner(Protocol):
    """A runner is a module with these names.

    One whose program has several providers may also have these functions:

    - `used_variables(env, model, checkout)` names the variables that a run gets, in place of
      `VARIABLES`.
    - `possible_variables(env)` names those beside `VARIABLES` that some run could get.
    - `provider_files(checkout)` lists the repository's files that choose the provider, which need
      the user's trust.

    `INSTRUCTIONS` has the patterns of the files that the program loads as instructions. A runner
    with that name passes `Turn.instructions` on, and any other finds them in the briefing.
    `hooks(checkout)` returns a privilege for each of the repository's hooks, for `tasuki trust`.
    `skill_folders(env)` lists the folders of the user's skills, which the agent may then read.

    A runner that can keep all of its agent's commands in `Turn.box` sets `USES_SANDBOX = True`.
    Any other gets no box. `has_own_sandbox(env)` says whether the agent then confines them itself.
    One that can only limit their files also sets `CONFINES_ONLY_FILES = True`. Its run still asks.

    A runner that sends `Turn.images`, and passes on the comments of `Turn.steering` while its agent
    works, sets `STEERS = True`. The agent of any other gets new comments when it hands off.
    """

    PROGRAM: str
    INSTALL: Text  # This sentence says how to install the program. It may be a plain string.
    VARIABLES: tuple[str, ...]  # These hold the program's login and endpoint.
    LOADS: tuple[str, ...]  # The program automatically acts on workspace files that match these.

    def run(self, turn: Turn, observer: Observer) -> Ending:
        """Run the program, and say how it ended.

        An agent that simply stopped is `unreported`, because its verdict comes through the board
        tools. Raise `Forgotten` if the conversation cannot be resumed.
        """

    def login(self, env: Env) -> Text:
        """Say which login a run would use. The answer may be a plain string."""


class Forgotten(Exception):
    """The agent cannot resume the conversation, so the worker must start a new one."""
