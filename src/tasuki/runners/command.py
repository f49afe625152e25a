"""Runs a shell command, with the briefing on its standard input."""

import os

from tasuki.domain.messages import Message, Text
from tasuki.domain.runs import Ending, Speaker
from tasuki.domain.states import Outcome
from tasuki.domain.text import Excerpt
from tasuki.host import processes
from tasuki.host.environment import Env
from tasuki.runners.protocol import Observer, Turn
from tasuki.sandbox.commands import Purpose

PROGRAM = "sh"
INSTALL = Message("runners.install_shell")
VARIABLES: tuple[str, ...] = ()
LOADS: tuple[str, ...] = ()
USES_SANDBOX = True

_SUMMARY_LINES = 10
# A shell gives these exit statuses a meaning of its own.
_NOT_EXECUTABLE = 126
_NOT_FOUND = 127
_SIGNAL_OFFSET = 128


def login(_env: Env) -> Text:
    return Message("runners.login_none")


def run(turn: Turn, observer: Observer) -> Ending:
    """Run the command. Its output is the report, and the last lines of that are the summary."""
    output = Excerpt(turn.limits.text)

    def record(line: str) -> None:
        output.add(observer.entry(Speaker.OUTPUT, line))

    argv = ["/bin/sh", "-c", turn.command or ""]
    status = turn.sandbox.stream(
        Purpose.SHELL_TASK, argv, turn.workspace, turn.env, record, stdin=turn.prompt
    )

    summary = output.last_lines(_SUMMARY_LINES, turn.limits.summary)
    if status == 0:
        return Ending(Outcome.COMPLETED, summary, report=output.text())
    error = _describe_failure(status, summary.rstrip())
    return Ending(_outcome_of(status), summary, {"exit_status": status}, output.text(), error=error)


def _outcome_of(status: int) -> Outcome:
    if processes.was_killed(status):
        return Outcome.CRASHED
    if status == os.EX_TEMPFAIL:
        return Outcome.TRANSIENT
    return Outcome.FAILED


def _describe_failure(status: int, output: str) -> Message:
    if processes.was_killed(status):
        signal = abs(status) % _SIGNAL_OFFSET
        return Message("runners.command_killed", signal=signal, output=output)
    if status == _NOT_EXECUTABLE:
        return Message("runners.command_not_executable", status=status, output=output)
    if status == _NOT_FOUND:
        return Message("runners.command_not_found", status=status, output=output)
    return Message("runners.command_failed", status=status, output=output)
