"""Runs any agent that speaks the Agent Client Protocol, by the command in its profile."""

from dataclasses import replace

from tasuki.domain.errors import ProgramFailed
from tasuki.domain.messages import Message, Text
from tasuki.domain.runs import Ending
from tasuki.host.environment import Env
from tasuki.runners.acp_session import Session
from tasuki.runners.protocol import Observer, Turn

PROGRAM = "sh"
INSTALL = Message("runners.install_shell")
VARIABLES: tuple[str, ...] = ()
LOADS: tuple[str, ...] = ()


def login(_env: Env) -> Text:
    return Message("runners.login_own")


def run(turn: Turn, observer: Observer) -> Ending:
    if not turn.rights.writes:
        turn = _confined_to_reading(turn)
    return Session(turn, observer).run(["/bin/sh", "-c", turn.command or ""], turn.env)


def _confined_to_reading(turn: Turn) -> Turn:
    """Have the kernel forbid writes, because the protocol lets an agent act without asking."""
    from tasuki.sandbox import read_only

    if not read_only.is_possible():
        raise ProgramFailed("agent_errors.read_only_impossible")
    folders = (turn.workspace, *turn.rights.readable)
    return replace(turn, sandbox=replace(turn.sandbox, read_only_folders=folders))
