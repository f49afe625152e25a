"""Decides whether a task's commands run in Tasuki's sandbox."""

from contextlib import suppress
from pathlib import Path

from tasuki.board import Board
from tasuki.board.read.agents_work import holds_agents_work, holds_sandboxed_work, sandbox_choice
from tasuki.domain.errors import Invalid
from tasuki.domain.sandbox import SandboxMode
from tasuki.domain.tasks import Task

# This file in the home shows that the person needs no notice about the sandbox.
TRIED = "sandbox-tried"
WORKED = "It could start.\n"


def is_confined(board: Board, task: Task) -> bool:
    """Say whether the task's commands, and the hooks and filters of its workspace, are confined.

    Where the sandbox cannot start, most tasks do without it. One that has asked for it fails
    instead. So does one with files that were written in it, which nobody has been asked about.
    """
    choice = sandbox_choice(board, task.id)
    if choice is False:
        return False
    if not choice and not holds_agents_work(board, task.workspace):
        return False
    if mode(board.folder.home) is SandboxMode.OFF:
        return False
    if choice or holds_sandboxed_work(board, task.workspace):
        return True

    from tasuki.sandbox import bubblewrap

    if bubblewrap.trial() is None:
        return True
    _forget_that_it_worked(board.folder.home)
    return False


def mode(home: Path) -> SandboxMode:
    """Return the user's setting. While their file has an error, the safer mode holds."""
    from tasuki.config import settings

    try:
        return settings.of_user(home).sandbox.mode
    except Invalid:
        return SandboxMode.AUTO


def _forget_that_it_worked(home: Path) -> None:
    """Have the person's next request tell them that the sandbox has stopped working."""
    with suppress(OSError):
        if (home / TRIED).read_text() == WORKED:
            (home / TRIED).unlink()
