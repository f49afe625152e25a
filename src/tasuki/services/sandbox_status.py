"""Tells the person, once, if Tasuki's sandbox cannot start on this machine."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tasuki.config.task_builder import TaskBuilder
from tasuki.domain.errors import TasukiError
from tasuki.domain.messages import Message
from tasuki.domain.sandbox import SandboxMode
from tasuki.workspaces import sandbox_choice

if TYPE_CHECKING:
    from tasuki.sandbox.diagnosis import Diagnosis


def find_problem(home: Path) -> "Diagnosis | None":
    """Try to start the sandbox. If that fails, return the cause and the fix."""
    from tasuki.sandbox import bubblewrap

    complaint = bubblewrap.trial()
    if complaint is None:
        return None

    from tasuki.sandbox.diagnosis import diagnose

    return diagnose(complaint, home / "config.toml")


def notice_once(builder: TaskBuilder) -> None:
    """Add the notice to the first request that gives an agent work. Later ones try nothing."""
    if not builder.uses_agent:
        return
    catalog = builder.catalog()
    marker = catalog.home / sandbox_choice.TRIED
    # The work is on the board by now, so a failure here must not look like the request's.
    with suppress(OSError, TasukiError):
        if marker.exists() or catalog.user.sandbox.mode is SandboxMode.OFF:
            return
        problem = find_problem(catalog.home)
        marker.touch(exist_ok=False)
        if not problem:
            marker.write_text(sandbox_choice.WORKED)
            return
        unavailable = Message("sandbox_fixes.unavailable", cause=problem.cause)
        notice = Message("sandbox_fixes.notice", unavailable=unavailable, fix=problem.fix)
        builder.add_notice(notice)
