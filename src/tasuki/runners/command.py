"""A shell command, with the briefing on its standard input."""

import os

from tasuki.domain.runs import Ending, Speaker
from tasuki.domain.states import Outcome
from tasuki.domain.text import Excerpt
from tasuki.host import processes
from tasuki.host.environment import Env
from tasuki.runners.protocol import Observer, Turn
from tasuki.sandbox.commands import Purpose

PROGRAM = "sh"
INSTALL = "Put a POSIX shell on PATH."
VARIABLES: tuple[str, ...] = ()
LOADS: tuple[str, ...] = ()

_REMEDIES = {
    126: " A program is not executable.",
    127: " A program was not found: check its name and PATH.",
}


def login(_: Env) -> str:
    return "none"


def run(turn: Turn, observer: Observer) -> Ending:
    output = Excerpt(turn.limits.text)
    status = turn.sandbox.stream(
        Purpose.SHELL_TASK,
        ["/bin/sh", "-c", turn.command or ""],
        turn.workspace,
        turn.env,
        lambda line: output.add(observer.entry(Speaker.OUTPUT, line)),
        stdin=turn.prompt,
    )
    last = output.last_lines(10, turn.limits.summary)
    if status == 0:
        return Ending(Outcome.COMPLETED, last, report=output.text())
    if processes.was_killed(status):
        outcome, what = Outcome.CRASHED, f"The command was killed by signal {abs(status) % 128}."
    else:
        outcome = Outcome.TRANSIENT if status == os.EX_TEMPFAIL else Outcome.FAILED
        what = f"The command exited with status {status}.{_REMEDIES.get(status, '')}"
    return Ending(
        outcome, last, {"exit_status": status}, output.text(), error=f"{what}\n{last}".strip()
    )
